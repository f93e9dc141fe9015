package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import taskfarm.job.Event;

/**
 * One master's part of a journal, and how much of it counts.
 *
 * <p>A master that is taken over may be only frozen, and write more when it wakes. It has given no order on those records,
 * and its successor has gone on without them. So each {@link Event.TookOver} lists what its master has read, and the
 * latest list holds for every reader.
 *
 * @param limit in bytes; {@link #WHOLE} where no later master has set one
 */
public record Segment(Path file, int master, long limit) {
    static final long WHOLE = Long.MAX_VALUE;

    /** Those that count, in the order in which they were written. */
    public static List<Segment> of(RunFolder folder, int generation) {
        List<Path> files = folder.segments(generation);
        List<Segment> segments = new ArrayList<>();
        Map<Integer, Long> limits = null;
        for (int i = files.size() - 1; i >= 0; i--) {
            Path file = files.get(i);
            int master = RunFolder.masterOf(file);
            Long limit = limits == null ? Long.valueOf(WHOLE) : limits.get(master);
            if (limit != null) {
                segments.add(0, new Segment(file, master, limit));
            }
            if (limits == null && i > 0 && JournalReader.first(file) instanceof Event.TookOver tookOver) {
                limits = tookOver.read();
            }
        }
        return segments;
    }

    public long length() throws IOException {
        return Math.min(limit, Files.size(file));
    }
}
