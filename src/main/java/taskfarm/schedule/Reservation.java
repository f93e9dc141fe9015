package taskfarm.schedule;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobTree.WaitingJob;

/**
 * Keeps small jobs from starving a wide one. A host backfills until the overtaking jobs add up to its number of
 * workers, and then reserves whatever comes free for the blocked job. That leaves cores idle, so each further host
 * backfills one more host's worth of jobs before it reserves for the same job.
 */
final class Reservation {
    private @Nullable WaitingJob blocked;
    private long overtakenBy;
    private boolean held;

    /** Whether the host is reserved for this job, which is first in queue order but doesn't fit now. */
    boolean isHeldFor(WaitingJob waiting, int workers, int hostsNeeded) {
        if (!waiting.is(blocked)) {
            release();
            blocked = waiting;
        }
        if (!held && overtakenBy >= (long) workers * (1 + waiting.reservations / hostsNeeded)) {
            held = true;
            waiting.reservations++;
        }
        return held;
    }

    boolean isHeld() {
        return held;
    }

    void overtakenBy(int workers) {
        overtakenBy += workers;
    }

    void release() {
        if (held && blocked != null) {
            blocked.reservations--;
        }
        blocked = null;
        overtakenBy = 0;
        held = false;
    }

    /** The free resources that other jobs can use without delaying a job that needs {@code needed}. */
    static Resources spare(Resources free, Resources needed) {
        // The job that frees the missing GPU or memory frees a worker too, so one worker fewer is held back.
        boolean lacksMore = !free.hasGpusFor(needed) || needed.memory() > free.memory();
        return free.minus(new Resources(
                needed.workers() - (lacksMore ? 1 : 0), needed.memory(), needed.gpus(), needed.gpuShare()));
    }

    /** How long until {@code needed} is free, going by the running jobs' {@code time=}; 0 where that is unknown. */
    static long millisUntil(HostState host, Resources needed, double ratio, long now) {
        TreeMap<Long, Resources> freedAt = new TreeMap<>();
        for (RunningAttempt running : host.running()) {
            if (running.candidate.waiting().time > 0) {
                freedAt.merge(running.expectedEnd(ratio), running.resources, Resources::plus);
            }
        }
        Resources free = host.free();
        for (Map.Entry<Long, Resources> freed : freedAt.entrySet()) {
            free = free.plus(freed.getValue());
            if (free.covers(needed)) {
                return Math.max(0, freed.getKey() - now);
            }
        }
        return 0;
    }
}
