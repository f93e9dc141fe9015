package taskfarm.journal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.os.UserError;

/**
 * Reads one segment, and can come back for what has been appended since. A file system that caches sizes shows another
 * host's segment too short, so the reader compares it with the length in that master's claim file, and waits for the
 * rest.
 */
public final class JournalReader {
    /** The first line is this and the format's number. Every later format must keep that much. */
    static final String HEADING = "scheduler-journal ";

    static final int FORMAT = 1;
    private static final int LONGEST_HEADING = 32;
    private static final int LONGEST_LAST_RECORD = 256;
    /** A little over the minute for which NFS caches attributes at most, unless a site has raised that. */
    private static final Duration LONGEST_CACHE = Duration.ofSeconds(70);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private final Path segment;
    private final EventScanner scanner;
    private long position;
    private long limit = Segment.WHOLE;
    private List<String> reported = List.of();

    public JournalReader(Path segment, Consumer<Event> events) {
        this(segment, events, new RecentSuccesses());
    }

    /** @param recent the successes that are carried over from the earlier segments */
    JournalReader(Path segment, Consumer<Event> events, RecentSuccesses recent) {
        this.segment = segment;
        this.scanner = new EventScanner(segment, events, recent);
    }

    /** Null where the segment has no record yet. */
    static @Nullable Event first(Path segment) {
        List<Event> found = new ArrayList<>();
        new JournalReader(segment, found::add).readWhile(found::isEmpty);
        return found.isEmpty() ? null : found.get(0);
    }

    /** That of the segment's run, without the million that may follow. It is empty until the master has read its job file. */
    public static Optional<Event.Began> began(Path segment) {
        List<Event.Began> found = new ArrayList<>();
        if (Files.exists(segment)) {
            new JournalReader(segment, event -> {
                        if (event instanceof Event.Began began) {
                            found.add(began);
                        }
                    })
                    .readWhile(found::isEmpty);
        }
        return found.stream().findFirst();
    }

    /** The last event of a master that ended in order, without the million before it. */
    public static Optional<Event.Finished> finished(Path segment) {
        List<Event.Finished> found = new ArrayList<>();
        JournalReader reader = new JournalReader(segment, event -> {
            if (event instanceof Event.Finished finished) {
                found.add(finished);
            }
        });
        try {
            reader.position = Math.max(0, Files.size(segment) - LONGEST_LAST_RECORD);
        } catch (IOException e) {
            throw unreadable(segment, e);
        }
        reader.readWhile(() -> true);
        return found.isEmpty() ? Optional.empty() : Optional.of(found.get(0));
    }

    /** Delivers the whole records that are new, within the first so many bytes. */
    public void read(long bytes) {
        limit = bytes;
        LeaseRecord writer = writerElsewhere();
        readWhile(() -> true);
        long deadline = System.nanoTime() + LONGEST_CACHE.toNanos();
        // A segment that stays short for longer than any cache lasts has been cut.
        while (writer != null
                && position < Math.min(limit, writer.journalBytes())
                && Instant.now().isBefore(writer.renewed().plus(LONGEST_CACHE))
                && System.nanoTime() < deadline) {
            Threads.pause(POLL_INTERVAL);
            readWhile(() -> true);
        }
    }

    private @Nullable LeaseRecord writerElsewhere() {
        try {
            LeaseRecord writer = LeaseRecord.read(RunFolder.claimFor(segment));
            return writer == null || writer.process().isVisible() ? null : writer;
        } catch (IOException unreadable) {
            return null; // The segment is still worth reading.
        }
    }

    private void readWhile(BooleanSupplier wanted) {
        if (position == 0) {
            position = checkFormat(segment);
        }
        try {
            position = scanner.feed(position, limit, wanted);
        } catch (IOException e) {
            throw unreadable(segment, e);
        }
        scanner.resolveDamage();
    }

    /** Its master is gone, so an unfinished last line will stay so. */
    public void finish(Consumer<String> warnings) {
        scanner.finish();
        reportDamage(warnings);
    }

    void reportDamage(Consumer<String> warnings) {
        List<String> all = scanner.warnings();
        for (String warning : all) {
            if (!reported.contains(warning)) {
                warnings.accept(warning);
            }
        }
        reported = all;
    }

    /** Call it before any reading. */
    void skipTo(long offset) {
        checkFormat(segment);
        position = offset;
    }

    /** Where the first record starts that has not been delivered. */
    long delivered() {
        return position - scanner.unfinishedBytes();
    }

    boolean hasSkipped() {
        return !scanner.warnings().isEmpty();
    }

    /** Refuses a newer format, and returns the length of the first line, or 0 where that is damaged. */
    static int checkFormat(Path segment) {
        String start;
        try (InputStream in = Files.newInputStream(segment)) {
            start = Raw.of(in.readNBytes(LONGEST_HEADING));
        } catch (IOException e) {
            throw unreadable(segment, e);
        }
        int end = HEADING.length();
        while (end < start.length() && Character.isDigit(start.charAt(end))) {
            end++;
        }
        if (!start.startsWith(HEADING) || end == HEADING.length() || !start.startsWith("\n", end)) {
            return 0;
        }
        long format = Long.parseLong(start.substring(HEADING.length(), end));
        if (format > FORMAT) {
            throw new UserError(Raw.of(segment) + ": this journal has format " + format + ", newer than the " + FORMAT
                    + " that this release reads; use a newer release, or another --run-dir");
        }
        return end + 1;
    }

    static FarmError unreadable(Path segment, IOException cause) {
        return new FarmError(
                Raw.of(segment) + ": can't read the journal (" + FarmError.reason(cause) + "); check its permissions",
                cause);
    }
}
