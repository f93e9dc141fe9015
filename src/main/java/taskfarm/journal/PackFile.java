package taskfarm.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

/** Reads one pack, which its agent may still be appending to. */
final class PackFile {
    private static final int BLOCK = 16 * 1024;

    private final String name;
    private final ByteBuffer block = ByteBuffer.allocate(BLOCK).limit(0);
    private final List<@Nullable Chunk> parsed = new ArrayList<>(1);
    private final RecordScanner headings = new RecordScanner(in -> parsed.add(Chunk.read(in)));

    /** By attempt, the last chunk that a scan has passed. */
    private final Map<Long, Chunk> scanned = new HashMap<>();

    private @Nullable FileChannel channel;
    private long blockStart;
    private long scannedUpTo = Chunk.FORMAT.length();

    /** A chunk, and the offset of its bytes. */
    record Found(PackFile pack, Chunk chunk, long start) {
        byte[] bytes() throws IOException {
            byte[] bytes = pack.read(start, chunk.size());
            if (bytes.length < chunk.size() || Chunk.checksumOf(bytes) != chunk.checksum()) {
                throw pack.damaged(chunk.offset());
            }
            return bytes;
        }
    }

    PackFile(String name) {
        this.name = name;
    }

    /** All chunks of an attempt, in the order in which they were written. */
    List<Found> chain(int serial, long attemptId, long lastChunk) throws IOException {
        List<Found> chain = new ArrayList<>();
        for (long offset = lastChunk; offset > 0; ) {
            Found found = chunkAt(offset, read(offset, Chunk.MAX_HEADING));
            if (found == null
                    || found.chunk().serial() != serial
                    || found.chunk().attemptId() != attemptId) {
                throw damaged(offset);
            }
            chain.add(found);
            offset = found.chunk().previous();
        }
        Collections.reverse(chain);
        return chain;
    }

    /**
     * Finds the last chunk so far of an attempt whose end the journal doesn't have; 0 for none.
     *
     * @param isUnrecorded which chunks are worth remembering for later calls
     */
    long search(int serial, long attemptId, Predicate<Chunk> isUnrecorded) throws IOException {
        close();
        long size = channel().size();
        while (scannedUpTo < size) {
            byte[] start = read(scannedUpTo, Chunk.MAX_HEADING);
            Found found = chunkAt(scannedUpTo, start);
            long next = found == null
                    ? scannedUpTo + Math.min(lineLength(start), Chunk.MAX_HEADING)
                    : found.start() + found.chunk().size() + 1;
            if (next > size) {
                break; // The rest is being written.
            }
            if (found != null && isUnrecorded.test(found.chunk())) {
                scanned.put(found.chunk().attemptId(), found.chunk());
            }
            scannedUpTo = next;
        }
        Chunk last = scanned.get(attemptId);
        return last == null || last.serial() != serial ? 0 : last.offset();
    }

    /** It opens again when it is needed, which is when NFS looks for changes. */
    void close() throws IOException {
        block.limit(0);
        if (channel != null) {
            channel.close();
            channel = null;
        }
    }

    private @Nullable Found chunkAt(long offset, byte[] start) {
        int length = lineLength(start);
        parsed.clear();
        headings.feed(start, 0, length <= start.length ? length : 0);
        Chunk chunk = parsed.isEmpty() ? null : parsed.get(0);
        return chunk == null || chunk.offset() != offset || chunk.previous() >= offset
                ? null
                : new Found(this, chunk, offset + length);
    }

    /** With its end, which a NUL is too; one more than there are bytes where it has none. */
    private static int lineLength(byte[] bytes) {
        int end = 0;
        while (end < bytes.length && bytes[end] != '\n' && bytes[end] != 0) {
            end++;
        }
        return end + 1;
    }

    /** It is shorter only at the end of the file. Small logs lie side by side, and so share a call to the file system. */
    private byte[] read(long offset, int size) throws IOException {
        if (size > BLOCK) {
            ByteBuffer large = fill(ByteBuffer.allocate(size), offset, size);
            return large.limit() == size ? large.array() : Arrays.copyOf(large.array(), large.limit());
        }
        if (offset < blockStart || offset + size > blockStart + block.limit()) {
            blockStart = offset;
            fill(block, offset, size);
        }
        int from = (int) (offset - blockStart);
        return Arrays.copyOfRange(block.array(), from, Math.min(from + size, block.limit()));
    }

    private ByteBuffer fill(ByteBuffer buffer, long offset, int needed) throws IOException {
        if (channel != null && channel.size() < offset + needed) {
            close();
        }
        FileChannel file = channel();
        buffer.clear();
        try {
            for (int read = 0; read >= 0 && buffer.position() < needed; ) {
                read = file.read(buffer, offset + buffer.position());
            }
        } finally {
            buffer.flip();
        }
        return buffer;
    }

    private FileChannel channel() throws IOException {
        if (channel == null) {
            channel = FileChannel.open(Raw.path(name));
        }
        return channel;
    }

    private IOException damaged(long offset) {
        return new IOException("the pack is damaged or cut short at byte " + offset);
    }
}
