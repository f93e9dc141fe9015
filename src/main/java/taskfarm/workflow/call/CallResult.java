package taskfarm.workflow.call;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/**
 * How one call ended. Each result is appended to its stack's file as soon as it is known, with a length and a checksum.
 * Whatever ends the JVM, the earlier results survive, and the call to blame is the first without one.
 */
public final class CallResult {
    private static final int HEAD = 1 + Integer.BYTES + 2 * Long.BYTES;

    /** What the payload is. */
    public enum Kind {
        /** The serialized value. */
        RETURNED,
        /** The serialized pair of a stack trace as text and the exception's own serialized bytes, if it has any. */
        THREW,
        /** The JVM's exit status, as text. */
        DIED
    }

    public final Kind kind;
    /** The call's seed. No other call of the farm has the same, so it also identifies the call. */
    public final int seed;

    public final long nanos;
    /** The size of the stack's output after this call. */
    public final long outputEnd;

    public final byte[] payload;

    public CallResult(Kind kind, int seed, long nanos, long outputEnd, byte[] payload) {
        this.kind = kind;
        this.seed = seed;
        this.nanos = nanos;
        this.outputEnd = outputEnd;
        this.payload = payload;
    }

    @SuppressWarnings("EnumOrdinal") // Written and read by the same jar.
    public byte[] toBytes() {
        int size = HEAD + payload.length;
        ByteBuffer bytes = ByteBuffer.allocate(size + 2 * Integer.BYTES).putInt(size);
        bytes.put((byte) kind.ordinal())
                .putInt(seed)
                .putLong(nanos)
                .putLong(outputEnd)
                .put(payload);
        return bytes.putInt(checksum(bytes.array(), Integer.BYTES, size)).array();
    }

    /** Passes on each complete result, and returns how many bytes of the file they take. A link is not followed. */
    public static long read(Path file, Consumer<CallResult> results) throws IOException {
        long whole = 0;
        try (DataInputStream in =
                new DataInputStream(new BufferedInputStream(Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)))) {
            for (int size; (size = in.readInt()) >= HEAD; whole += size + 2L * Integer.BYTES) {
                byte[] body = in.readNBytes(size);
                if (in.readInt() != checksum(body, 0, body.length)) {
                    break;
                }
                results.accept(of(ByteBuffer.wrap(body)));
            }
        } catch (EOFException | NoSuchFileException end) {
            // The usual end, a torn last result, or no JVM yet.
        }
        return whole;
    }

    @SuppressWarnings("EnumOrdinal")
    private static CallResult of(ByteBuffer body) {
        CallResult result = new CallResult(
                Kind.values()[body.get()], body.getInt(), body.getLong(), body.getLong(), new byte[body.remaining()]);
        body.get(result.payload);
        return result;
    }

    private static int checksum(byte[] bytes, int from, int size) {
        CRC32 checksum = new CRC32();
        checksum.update(bytes, from, size);
        return (int) checksum.getValue();
    }
}
