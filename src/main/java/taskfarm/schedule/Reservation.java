package taskfarm.schedule;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.Placement.Candidate;

/**
 * Keeps small jobs from starving a wide one. A host lets them pass until they have filled it once over, and then keeps
 * what comes free for the job whose turn it is. That idles cores, so each further host waits for one more filling.
 */
final class Reservation {
    private @Nullable WaitingJob blocked;
    private long passedBy;
    private boolean held;

    /** Whether the host keeps room for this job, which is the first in turn and doesn't fit now. */
    boolean holdsFor(WaitingJob waiting, int workers) {
        if (!waiting.is(blocked)) {
            release();
            blocked = waiting;
        }
        if (!held && passedBy >= (long) workers * (1 + waiting.reservations)) {
            held = true;
            waiting.reservations++;
        }
        return held;
    }

    void passedBy(Candidate candidate) {
        passedBy += candidate.demand().resources.workers();
    }

    void release() {
        if (held && blocked != null) {
            blocked.reservations--;
        }
        blocked = null;
        passedBy = 0;
        held = false;
    }

    /** What others may have of the free room without delaying a job that needs so much. */
    static Resources spare(Resources free, Resources needed) {
        // Whoever gives back the GPU or memory that is lacking gives back a worker too.
        boolean lacksMore = needed.gpus() > free.gpus() || needed.memory() > free.memory();
        return free.minus(new Resources(needed.workers() - (lacksMore ? 1 : 0), needed.memory(), needed.gpus()));
    }

    /** The time until the host will have so much free, by its attempts' {@code time=}; 0 where they don't say. */
    static long millisUntil(HostState host, Resources needed, double ratio, long now) {
        TreeMap<Long, Resources> freedAt = new TreeMap<>();
        for (RunningAttempt running : host.running()) {
            long time = running.candidate.waiting().time;
            if (time > 0) {
                long end = running.attempt.start().toEpochMilli() + (long) (time * ratio);
                freedAt.merge(end, running.candidate.resources(), Resources::plus);
            }
        }
        Resources free = host.free();
        for (Map.Entry<Long, Resources> freed : freedAt.entrySet()) {
            free = free.plus(freed.getValue());
            if (free.holds(needed)) {
                return Math.max(0, freed.getKey() - now);
            }
        }
        return 0;
    }
}
