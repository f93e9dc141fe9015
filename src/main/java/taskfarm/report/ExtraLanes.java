package taskfarm.report;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.report.TimelineLanes.Lane;

/**
 * Fills the timeline's lanes of the workers that a job of several cores keeps from other jobs. The journal names only
 * one worker for an attempt on each host, so any free lanes of its host will do. Where another attempt then starts in one of those,
 * the wide job moves on to the next free lane.
 */
final class ExtraLanes {
    private final TimelineLanes lanes;
    private final Map<String, BitSet> freeByHost = new HashMap<>();
    private final Map<Integer, Stretch> byWorker = new HashMap<>();
    private final Map<Integer, List<Stretch>> byOwnWorker = new HashMap<>();
    private int coresPerWorker = 1;

    /** The time for which an attempt fills one further lane. */
    private static final class Stretch {
        final Attempt attempt;
        final int worker;
        final long start;
        long end = Long.MAX_VALUE;

        Stretch(Attempt attempt, int worker, long start) {
            this.attempt = attempt;
            this.worker = worker;
            this.start = start;
        }
    }

    ExtraLanes(TimelineLanes lanes) {
        this.lanes = lanes;
    }

    void join(Event.Joined joined, int cores) {
        coresPerWorker = cores;
        long end = Math.min((long) joined.firstWorker() + joined.workers(), TimelineLanes.MOST_OF_A_KIND + 1);
        if (joined.firstWorker() < end) {
            freeByHost
                    .computeIfAbsent(joined.host().name(), name -> new BitSet())
                    .set(joined.firstWorker(), (int) end);
        }
    }

    void start(Attempt attempt, long time) {
        BitSet free = freeByHost.get(attempt.host());
        if (free == null) {
            return;
        }
        free.clear(attempt.worker());
        Stretch displaced = byWorker.remove(attempt.worker());
        if (displaced != null) {
            displaced.end = time;
            fill(displaced.attempt, free, time);
        }
        for (int cores = coresPerWorker; cores < attempt.cores() && !free.isEmpty(); cores += coresPerWorker) {
            fill(attempt, free, time);
        }
    }

    /** Draws the attempt's further bars like its own. */
    void end(Attempt attempt, Lane.Bar own) {
        BitSet free = freeByHost.get(attempt.host());
        if (free == null) {
            return;
        } else if (attempt.worker() <= TimelineLanes.MOST_OF_A_KIND) {
            free.set(attempt.worker());
        }
        for (Stretch stretch : Objects.requireNonNullElse(byOwnWorker.remove(attempt.worker()), List.<Stretch>of())) {
            if (byWorker.remove(stretch.worker, stretch)) {
                free.set(stretch.worker);
            }
            long end = Math.min(stretch.end, own.end());
            if (stretch.start < end) {
                lanes.add(
                        stretch.worker,
                        attempt.host(),
                        new Lane.Bar(stretch.start, end, own.state(), false, own.serial(), own.attemptId()));
            }
        }
    }

    /** The master is gone, and the next numbers its workers afresh. */
    void clear() {
        freeByHost.clear();
        byWorker.clear();
        byOwnWorker.clear();
    }

    /** The highest lane is the last that another attempt will want, as the master takes the lowest free worker. */
    private void fill(Attempt attempt, BitSet free, long time) {
        int worker = free.length() - 1;
        if (worker >= 0) {
            free.clear(worker);
            Stretch stretch = new Stretch(attempt, worker, time);
            byWorker.put(worker, stretch);
            byOwnWorker
                    .computeIfAbsent(attempt.worker(), own -> new ArrayList<>())
                    .add(stretch);
        }
    }
}
