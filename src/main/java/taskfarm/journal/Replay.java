package taskfarm.journal;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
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
    private final Map<Integer, Long> earlierLengths = new TreeMap<>();
    private @Nullable JournalReader current;
    private int currentMaster;
    private List<Path> files = List.of();
    private List<Segment> segments = List.of();
    private boolean isCut;
    private boolean skippedEarlier;
    private boolean overran;

    public Replay(RunFolder folder, int generation, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.generation = generation;
        this.events = events;
        this.warnings = warnings;
    }

    public void read() {
        List<Path> present = folder.segments(generation);
        if (!present.equals(files)) {
            files = present;
            segments = Segment.of(folder, generation);
        }
        for (Segment segment : segments) {
            if (segment.master() > currentMaster) {
                if (!isCut) {
                    finish();
                }
                open(segment);
            }
            if (current != null && segment.master() == currentMaster) {
                isCut = segment.limit() != Segment.WHOLE;
                current.read(segment.limit());
            }
        }
    }

    /** How much of each master's segment has been delivered, in their order. */
    public Map<Integer, Long> position() {
        Map<Integer, Long> lengths = new TreeMap<>(earlierLengths);
        if (current != null) {
            lengths.put(currentMaster, current.delivered());
        }
        return lengths;
    }

    /** Starts from a {@link #position}, in place of the beginning. If that is inside a record, it skips that as damage. */
    public void skipTo(Map<Integer, Long> position) {
        int last = Collections.max(position.keySet());
        earlierLengths.putAll(position);
        open(new Segment(folder.segment(generation, last), last, Segment.WHOLE))
                .skipTo(Objects.requireNonNull(earlierLengths.remove(last)));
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

    /** Whether it has delivered records that a later master has gone on without. A new replay leaves them out. */
    public boolean hasOverrun() {
        return overran;
    }

    /** Reports the damage so far, but for a last line that a live master may be in the middle of. */
    public void reportDamage() {
        if (current != null) {
            current.reportDamage(warnings);
        }
    }

    private JournalReader open(Segment segment) {
        if (current != null) {
            current.reportDamage(warnings);
            skippedEarlier = hasSkipped();
            earlierLengths.put(currentMaster, current.delivered());
        }
        currentMaster = segment.master();
        current = new JournalReader(segment.file(), this::deliver, recent);
        return current;
    }

    private void deliver(Event event) {
        // A later master's list has overruled that of a segment that it has cut.
        if (event instanceof Event.TookOver tookOver && !isCut) {
            earlierLengths.forEach(
                    (master, length) -> overran |= length > tookOver.read().getOrDefault(master, -1L));
        }
        events.accept(event);
    }
}
