package taskfarm.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Finds the records in a stream of bytes that arrives in pieces. A NUL ends a line as LF does, so the first whole
 * record after a zeroed block is found. A line with a wrong checksum, or past the limit, is counted and skipped.
 */
public final class RecordScanner {
    /** Room for the longest command line that Linux allows, with every byte escaped. */
    static final int MAX_RECORD = 16 << 20;

    private static final byte[] LINE_END = {'\n'};

    private final Consumer<Fields> records;
    private final @Nullable Skipped skipped;
    private final Fields fields = new Fields();
    private final CRC32 checksum = new CRC32();
    private byte[] partial = new byte[0];
    private int partialSize;
    private boolean overlong;
    private long damagedBytes;
    private long fedBytes;
    private long lineOffset;

    /** Receives each line that has a wrong checksum, followed by an LF in place of whatever ended it. */
    @FunctionalInterface
    interface Skipped {
        void add(byte[] bytes, int from, int to);
    }

    public RecordScanner(Consumer<Fields> records) {
        this(records, null);
    }

    RecordScanner(Consumer<Fields> records, @Nullable Skipped skipped) {
        this.records = records;
        this.skipped = skipped;
    }

    /** The first value other than null that {@code reader} returns for an intact record. */
    public static <T> Optional<T> first(byte[] bytes, Function<Fields, @Nullable T> reader) {
        List<T> found = new ArrayList<>();
        new RecordScanner(in -> {
                    T value = reader.apply(in);
                    if (value != null) {
                        found.add(value);
                    }
                })
                .feed(bytes, 0, bytes.length);
        return found.isEmpty() ? Optional.empty() : Optional.of(found.get(0));
    }

    public void feed(byte[] bytes, int from, int to) {
        int start = from;
        for (int end = lineEnd(bytes, start, to); end < to; end = lineEnd(bytes, start, to)) {
            boolean intact;
            if (partialSize == 0 && !overlong) {
                intact = line(bytes, start, end);
            } else {
                keep(bytes, start, end);
                intact = keptLine();
            }
            if (!intact && skipped != null) {
                skipped.add(LINE_END, 0, 1);
            }
            damagedBytes += bytes[end] == 0 ? 1 : 0;
            start = end + 1;
            lineOffset = fedBytes + start - from;
        }
        keep(bytes, start, to);
        fedBytes += to - from;
    }

    /** Where in the stream the record begins that is being delivered. */
    long lineOffset() {
        return lineOffset;
    }

    /**
     * Feeds a file from this position on, a block at a time, and returns where it stopped. The file is opened afresh,
     * which is when NFS looks for changes.
     */
    long feed(Path file, long from, int blockBytes, BooleanSupplier wanted) throws IOException {
        return feed(file, from, Segment.WHOLE, blockBytes, wanted);
    }

    /** The same, but no further than the limit. */
    long feed(Path file, long from, long limit, int blockBytes, BooleanSupplier wanted) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(blockBytes);
        long position = from;
        try (FileChannel channel = FileChannel.open(file)) {
            for (int size;
                    position < limit
                            && wanted.getAsBoolean()
                            && (size = channel.read(
                                            buffer.clear().limit((int) Math.min(blockBytes, limit - position)),
                                            position))
                                    > 0;
                    position += size) {
                feed(buffer.array(), 0, size);
            }
        }
        return position;
    }

    /** Takes what follows the last line end as a line: nothing more will come. */
    public void finish() {
        keptLine();
    }

    long unfinishedBytes() {
        return fedBytes - lineOffset;
    }

    /** How much was skipped so far. */
    public long damagedBytes() {
        return damagedBytes;
    }

    /**
     * This is a method of its own so that the JIT compiles it long before its caller, which speeds up short replays.
     */
    private static int lineEnd(byte[] bytes, int from, int to) {
        for (int at = from; at < to; at++) {
            if (bytes[at] == '\n' || bytes[at] == 0) {
                return at;
            }
        }
        return to;
    }

    private void keep(byte[] bytes, int from, int to) {
        int size = partialSize + to - from;
        if (overlong || size > MAX_RECORD) {
            overlong = true;
            skip(partial, 0, partialSize);
            skip(bytes, from, to);
            partialSize = 0;
            return;
        }
        if (size > partial.length) {
            partial = Arrays.copyOf(partial, Math.max(size, 2 * partial.length));
        }
        System.arraycopy(bytes, from, partial, partialSize, to - from);
        partialSize = size;
    }

    private boolean keptLine() {
        int size = partialSize;
        partialSize = 0;
        overlong = false;
        return line(partial, 0, size);
    }

    /** Returns whether its checksum is right. */
    private boolean line(byte[] bytes, int from, int to) {
        int body = from + RecordWriter.CHECKSUM_DIGITS + 1;
        if (body >= to || !isIntact(bytes, from, body, to)) {
            skip(bytes, from, to);
            return false;
        }
        try {
            fields.parse(bytes, body, to);
            records.accept(fields);
        } catch (IllegalArgumentException malformed) {
            damagedBytes += to - from;
        }
        return true;
    }

    private void skip(byte[] bytes, int from, int to) {
        damagedBytes += to - from;
        if (skipped != null && from < to) {
            skipped.add(bytes, from, to);
        }
    }

    private boolean isIntact(byte[] bytes, int from, int body, int to) {
        long stated = 0;
        for (int at = from; at < body - 1; at++) {
            stated = stated << 4 | Character.digit(bytes[at], 16);
        }
        checksum.reset();
        checksum.update(bytes, body, to - body);
        return stated == checksum.getValue();
    }
}
