package taskfarm.joblist;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.journal.EventCodec;
import taskfarm.journal.Fields;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;
import taskfarm.journal.RunFolder;
import taskfarm.journal.Segment;
import taskfarm.journal.ValueCodec;
import taskfarm.os.Installation;
import taskfarm.os.Raw;
import taskfarm.state.Image;
import taskfarm.state.RunState;

/**
 * A cache of what a long journal's beginning adds up to. The journal stays the truth: a snapshot names the build that
 * made it, and the length and checksum of each segment that went into it, and is ignored unless all of that and its own
 * checksum still hold. So its format may change with any build, and deleting it costs only time.
 */
record Snapshot(RunFolder folder, int generation) {
    private static final String NAME = "snapshot";
    private static final int BLOCK = 256 << 10;

    /** The state as of this much of each segment. */
    record Content(RunState state, Map<Integer, Long> position) {}

    /** Null where there is none that holds. */
    @Nullable
    Content load() {
        Path file = folder.path().resolve(NAME);
        if (!Files.isRegularFile(file)) {
            return null;
        }
        CRC32 sum = new CRC32();
        try (DataInputStream in =
                new DataInputStream(new CheckedInputStream(new BufferedInputStream(Files.newInputStream(file)), sum))) {
            return load(in, sum, Files.size(file));
        } catch (IOException unusable) {
            return null;
        }
    }

    private @Nullable Content load(DataInputStream in, CRC32 sum, long size) throws IOException {
        if (!in.readUTF().equals(title())) {
            return null;
        }
        List<Segment> segments = Segment.of(folder, generation);
        Map<Integer, Long> position = new TreeMap<>();
        for (int i = 0, count = in.readInt(); i < count; i++) {
            long length = in.readLong();
            boolean mayHaveGrown = i == count - 1;
            if (i >= segments.size()
                    || (mayHaveGrown
                            ? segments.get(i).limit() < length
                            : segments.get(i).length() != length)
                    || in.readLong() != checksum(segments.get(i).file(), length)) {
                return null;
            }
            position.put(segments.get(i).master(), length);
        }
        List<byte[]> images = new ArrayList<>();
        for (int length; (length = in.readInt()) >= 0 && length < size; ) {
            images.add(new byte[length]);
            in.readFully(images.get(images.size() - 1));
        }
        return sum.getValue() == in.readLong() ? new Content(RunState.load(new AsRecords(), images), position) : null;
    }

    /** Only the run's owner leaves one, and a failure, as on a full disk, is no matter. */
    void save(Content content) {
        Path draft = folder.path().resolve(NAME + ".draft");
        try {
            if (Files.getOwner(folder.path()).equals(Files.getOwner(Path.of("/proc/self")))) {
                try {
                    write(content, draft);
                    Files.move(draft, folder.path().resolve(NAME), StandardCopyOption.ATOMIC_MOVE);
                } finally {
                    Files.deleteIfExists(draft);
                }
            }
        } catch (IOException | UncheckedIOException ignored) {
            // The next reader replays the journal.
        }
    }

    private void write(Content content, Path file) throws IOException {
        CRC32 sum = new CRC32();
        try (DataOutputStream out = new DataOutputStream(new CheckedOutputStream(
                new BufferedOutputStream(
                        Files.newOutputStream(file, CREATE, TRUNCATE_EXISTING, LinkOption.NOFOLLOW_LINKS), BLOCK),
                sum))) {
            out.writeUTF(title());
            out.writeInt(content.position().size());
            for (Map.Entry<Integer, Long> read : content.position().entrySet()) {
                out.writeLong(read.getValue());
                out.writeLong(checksum(folder.segment(generation, read.getKey()), read.getValue()));
            }
            content.state().save(new AsRecords(), image -> {
                try {
                    out.writeInt(image.length);
                    out.write(image);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            out.writeInt(-1);
            out.writeLong(sum.getValue());
        }
    }

    private String title() throws IOException {
        return "scheduler-snapshot " + Installation.build() + " " + generation;
    }

    private static long checksum(Path segment, long length) throws IOException {
        CRC32 sum = new CRC32();
        ByteBuffer block = ByteBuffer.allocateDirect(BLOCK);
        try (FileChannel in = FileChannel.open(segment)) {
            for (long left = length; left > 0; left -= block.limit()) {
                if (in.read(block.clear().limit((int) Math.min(BLOCK, left))) < 0) {
                    throw new EOFException();
                }
                sum.update(block.flip());
            }
        }
        return sum.getValue();
    }

    /** Values in the journal's syntax. */
    static final class AsRecords implements Image.Values {
        private final RecordWriter out = new RecordWriter();
        private final RecordScanner scanner = new RecordScanner(this::take);
        private @Nullable Object read;

        @Override
        public String write(Object value) {
            if (value instanceof Event event) {
                EventCodec.write(out, event);
                return Raw.of(out.take());
            } else if (value instanceof Needs needs) {
                ValueCodec.put(out.begin("needs"), needs);
            } else if (value instanceof Attempt attempt) {
                ValueCodec.put(out.begin("attempt"), attempt);
            } else if (value instanceof Outcome outcome) {
                ValueCodec.put(out.begin("outcome"), outcome);
            } else {
                ValueCodec.put(out.begin("host"), (Host) value);
            }
            out.end();
            return Raw.of(out.take());
        }

        @Override
        public <T> T read(Class<T> type, String text) {
            scanner.feed(Raw.bytes(text), 0, text.length());
            return type.cast(Objects.requireNonNull(read));
        }

        private void take(Fields in) {
            read = switch (in.type()) {
                case "needs" -> ValueCodec.needs(in);
                case "attempt" -> ValueCodec.attempt(in);
                case "outcome" -> ValueCodec.outcome(in);
                case "host" -> ValueCodec.host(in);
                default -> EventCodec.read(in);
            };
        }
    }
}
