package taskfarm.joblist;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.journal.JournalReader;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.journal.Segment;
import taskfarm.state.RunState;

/** The state of one generation as its journal gives it, by way of a {@link Snapshot} where that is quicker. */
public final class StoredRun {
    /** A shorter stretch of journal is replayed in a moment. */
    private static final long WORTH_A_SNAPSHOT = 8 << 20;

    private final RunFolder folder;
    private final int generation;
    private final @Nullable Consumer<Event> events;
    private final Consumer<String> warnings;
    private RunState state = new RunState();
    private Replay replay;
    private boolean isFromSnapshot;
    private long cachedBytes;
    private boolean isAbandoned;

    /** @param events is given every event, after the state; with it, no snapshot can be used */
    public StoredRun(RunFolder folder, int generation, @Nullable Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.generation = generation;
        this.events = events;
        this.warnings = warnings;
        this.replay = newReplay();
        Snapshot.Content cached = events == null && generation > 0 ? snapshot().load() : null;
        if (cached != null) {
            state = cached.state();
            replay.skipTo(cached.position());
            isFromSnapshot = true;
            cachedBytes = sum(cached.position());
        }
    }

    /** After damage has been found, it may be another object than before. */
    public RunState state() {
        return state;
    }

    /** Reads what is new, and reports damage, but for a last line that a live master may be in the middle of. */
    public void read() {
        replay.read();
        startAfreshIfWrong();
        replay.reportDamage();
    }

    /** After {@link #read}, where the last segment's master is gone. */
    public void finish() {
        replay.finish();
        if (startAfreshIfWrong()) {
            replay.finish();
        }
        state.abandon();
        isAbandoned = true;
    }

    /** How much of each master's segment the state holds. */
    public Map<Integer, Long> position() {
        return replay.position();
    }

    /** Whether any record so far was damaged or couldn't be read. */
    public boolean hasGaps() {
        return replay.hasSkipped();
    }

    /** Spares the next reader a long replay. It does nothing after {@link #finish}. */
    public void cache() {
        if (!isAbandoned && isWorthCaching(replay.position())) {
            cache(state, replay.position());
        }
    }

    /** The same for a master that has ended, whose own state is that of the whole journal. */
    public void cacheAtEnd(RunState ofMaster) {
        Map<Integer, Long> lengths = new TreeMap<>();
        List<Segment> segments = Segment.of(folder, generation);
        for (Segment segment : segments) {
            try {
                lengths.put(segment.master(), segment.length());
            } catch (IOException removed) {
                return;
            }
        }
        // Where the end is missing, the journal has failed, and lacks other events that the master has applied.
        if (isWorthCaching(lengths)
                && JournalReader.finished(segments.get(segments.size() - 1).file())
                        .isPresent()) {
            cache(ofMaster, lengths);
        }
    }

    private boolean isWorthCaching(Map<Integer, Long> position) {
        return sum(position) - cachedBytes >= Math.max(WORTH_A_SNAPSHOT, cachedBytes / 20) && !hasGaps();
    }

    private void cache(RunState content, Map<Integer, Long> position) {
        cachedBytes = sum(position);
        snapshot().save(new Snapshot.Content(content, position));
    }

    /**
     * What damage withdraws depends on the records before it, which a snapshot doesn't have. And records that a takeover
     * has cut off can't be taken out of a state, nor back from a reader of the events.
     */
    private boolean startAfreshIfWrong() {
        if (!(isFromSnapshot && replay.hasSkipped()) && !(events == null && replay.hasOverrun())) {
            return false;
        }
        isFromSnapshot = false;
        state = new RunState();
        replay = newReplay();
        replay.read();
        return true;
    }

    private Replay newReplay() {
        return new Replay(folder, generation, this::apply, warning -> {
            if (!isFromSnapshot) {
                warnings.accept(warning);
            }
        });
    }

    private void apply(Event event) {
        state.apply(event);
        if (events != null) {
            events.accept(event);
        }
    }

    private Snapshot snapshot() {
        return new Snapshot(folder, generation);
    }

    private static long sum(Map<Integer, Long> lengths) {
        long sum = 0;
        for (long length : lengths.values()) {
            sum += length;
        }
        return sum;
    }
}
