package taskfarm.input;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;

/** How far a file has been read. The last 64 KiB are kept, to tell later whether it was appended to or edited. */
public final class ReadPosition {
    public static final ReadPosition START = new ReadPosition(0, 0, new byte[0]);
    private static final int KEPT = 64 * 1024;

    private final long bytes;
    private final int lines;
    private final byte[] tail;

    private ReadPosition(long bytes, int lines, byte[] tail) {
        this.bytes = bytes;
        this.lines = lines;
        this.tail = tail;
    }

    /** The position that another process had in this file. Empty where the file has been edited since. */
    public static Optional<ReadPosition> in(FileChannel file, long bytes, int lines, long checksum) throws IOException {
        int kept = (int) Math.min(bytes, KEPT);
        return Optional.of(new ReadPosition(bytes, lines, AppendedLines.read(file, bytes - kept, kept)))
                .filter(position -> position.checksum() == checksum);
    }

    public long checksum() {
        CRC32 sum = new CRC32();
        sum.update(tail);
        return sum.getValue();
    }

    public long bytes() {
        return bytes;
    }

    /** Counts a last line that has no newline. */
    public int lines() {
        return lines;
    }

    /** This bookmark moved past more bytes. {@code allLines} counts from the start of the file. */
    ReadPosition after(byte[] block, int from, int to, int allLines) {
        int fresh = Math.min(to - from, KEPT);
        int old = Math.min(tail.length, KEPT - fresh);
        byte[] kept = new byte[old + fresh];
        System.arraycopy(tail, tail.length - old, kept, 0, old);
        System.arraycopy(block, to - fresh, kept, old, fresh);
        return new ReadPosition(bytes + to - from, allLines, kept);
    }

    int tailLength() {
        return tail.length;
    }

    boolean tailStarts(byte[] block) {
        return block.length >= tail.length && Arrays.equals(tail, 0, tail.length, block, 0, tail.length);
    }
}
