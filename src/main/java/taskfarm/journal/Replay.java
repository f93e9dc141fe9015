package taskfarm.journal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;

/** Reads one generation's segments in order, and can come back for what is new. */
public final class Replay {
    private final RunFolder folder;
    private final int generation;
    private final Consumer<Event> events;
    private final Consumer<String> warnings;
    private final RecentSuccesses recent = new RecentSuccesses();
    private @Nullable JournalReader current;
    private final List<Long> earlierLengths = new ArrayList<>();
    private int opened;
    private boolean skippedEarlier;

    public Replay(RunFolder folder, int generation, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.generation = generation;
        this.events = events;
        this.warnings = warnings;
    }

    public void read() {
        List<Path> segments = folder.segments(generation);
        if (current != null) {
            current.read();
        }
        while (opened < segments.size()) {
            finish();
            skippedEarlier = hasSkipped();
            if (current != null) {
                earlierLengths.add(current.delivered());
            }
            JournalReader next = new JournalReader(segments.get(opened++), events, recent);
            current = next;
            next.read();
        }
    }

    /** How much of each segment has been delivered. */
    public List<Long> position() {
        List<Long> lengths = new ArrayList<>(earlierLengths);
        if (current != null) {
            lengths.add(current.delivered());
        }
        return lengths;
    }

    /** Starts from a {@link #position} that another replay has reached, in place of the beginning. */
    public void skipTo(List<Long> position) {
        opened = position.size();
        earlierLengths.addAll(position.subList(0, opened - 1));
        current = new JournalReader(folder.segments(generation).get(opened - 1), events, recent);
        current.skipTo(position.get(opened - 1));
    }

    /** The last segment's master is gone. */
    public void finish() {
        if (current != null) {
            current.finish(warnings);
        }
    }

    /** Whether any record so far was damaged or couldn't be read. */
    public boolean hasSkipped() {
        return skippedEarlier || (current != null && current.hasSkipped());
    }

    /** Reports the damage so far, but for a last line that a live master may be in the middle of. */
    public void reportDamage() {
        if (current != null) {
            current.reportDamage(warnings);
        }
    }
}
