package taskfarm.journal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import taskfarm.job.Event;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.UserError;

/** Reads one segment, and can come back for what has been appended since. */
public final class JournalReader {
    /** The first line is this and the format's number. Every later format must keep that much. */
    static final String HEADING = "scheduler-journal ";

    static final int FORMAT = 1;
    private static final int LONGEST_HEADING = 32;

    private final Path segment;
    private final EventScanner scanner;
    private long position;
    private List<String> reported = List.of();

    public JournalReader(Path segment, Consumer<Event> events) {
        this(segment, events, new Doubts());
    }

    /** @param doubts as the earlier segments have left them */
    JournalReader(Path segment, Consumer<Event> events, Doubts doubts) {
        this.segment = segment;
        this.scanner = new EventScanner(segment, events, doubts);
    }

    /** Delivers the whole records that are new. The file is opened afresh, which is when NFS looks for changes. */
    public void read() {
        if (position == 0) {
            position = checkFormat(segment);
        }
        ByteBuffer buffer = ByteBuffer.allocate(64 * 1024);
        try (FileChannel file = FileChannel.open(segment)) {
            for (int size; (size = file.read(buffer.clear(), position)) > 0; position += size) {
                scanner.feed(buffer.array(), size);
            }
        } catch (IOException e) {
            throw unreadable(segment, e);
        }
        scanner.pause();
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

    private static FarmError unreadable(Path segment, IOException cause) {
        return new FarmError(
                Raw.of(segment) + ": can't read the journal (" + FarmError.reason(cause) + "); check its permissions",
                cause);
    }
}
