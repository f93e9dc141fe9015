package taskfarm.schedule;

import taskfarm.job.Cause;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.state.AttemptCounts;

/**
 * Keeps jobs away from hosts that have been failing. A host may not take a job while a host with a better record could
 * run it, except that a suspect host gets an occasional job as a probe, to see whether it has recovered.
 */
final class HostRanking {
    private static final int HEALTHY = 0;
    private static final int FAILED_LATELY = 1;
    private static final int FAILED_THIS_JOB = 2;
    private static final int SUSPECT = 3;

    private final HostPool pool;
    private final WalltimeFilter walltimeFilter;
    private final AttemptCounts all;

    HostRanking(HostPool pool, WalltimeFilter walltimeFilter, AttemptCounts all) {
        this.pool = pool;
        this.walltimeFilter = walltimeFilter;
        this.all = all;
    }

    boolean allows(HostState host, JobQueue queue, WaitingJob waiting, long now) {
        String failedOn = queue.retries.failedOn();
        int rank = rank(host, failedOn);
        return rank == HEALTHY
                || (failedOn.isEmpty() && host.probes.isDue(now, all.successes()))
                || !hasBetter(rank, failedOn, queue, waiting, now);
    }

    /** Returns whether this job is a probe of a suspect host, and if so restarts the host's probe interval. */
    boolean startProbeIfSuspect(HostState host, Candidate candidate, long now) {
        boolean probe = host.record.health().isSuspect() && hasOther(host, candidate, now);
        if (probe) {
            host.probes.sent(now, all.successes());
        }
        return probe;
    }

    /** Whether another host, which is not suspect, could take the job. */
    boolean hasOther(HostState host, Candidate candidate, long now) {
        return hasBetter(FAILED_THIS_JOB, host.record.name(), candidate.queue(), candidate.waiting(), now);
    }

    private boolean hasBetter(int rank, String failedOn, JobQueue queue, WaitingJob waiting, long now) {
        for (HostState other : pool.open()) {
            if (rank(other, failedOn) < rank
                    && queue.maxMemory(other) >= waiting.memory
                    && queue.windowFor(walltimeFilter.on(other, now)).admits(waiting.time)) {
                return true;
            }
        }
        return false;
    }

    private static int rank(HostState host, String failedOn) {
        if (host.record.health().isSuspect()) {
            return SUSPECT;
        } else if (failedOn.isEmpty()) {
            return HEALTHY;
        } else if (failedOn.equals(host.record.name())) {
            return FAILED_THIS_JOB;
        }
        return host.record.counts().streak() > 0 ? FAILED_LATELY : HEALTHY;
    }

    /**
     * Decides when a suspect host gets its next probe: after some time, or some successes on other hosts. Both
     * intervals double with each failed probe.
     */
    static final class Probes {
        private static final long INTERVAL_MILLIS = 10_000;
        private static final long INTERVAL_SUCCESSES = 8;
        private static final int MOST_DOUBLINGS = 7;

        private long lastMillis;
        private long lastSuccesses;
        private int doublings;

        boolean isDue(long now, long successes) {
            return now - lastMillis >= INTERVAL_MILLIS << doublings
                    || successes - lastSuccesses >= INTERVAL_SUCCESSES << doublings;
        }

        void sent(long now, long successes) {
            lastMillis = now;
            lastSuccesses = successes;
        }

        void ended(Cause cause) {
            doublings = cause == Cause.SUCCESS ? 0 : Math.min(MOST_DOUBLINGS, doublings + 1);
        }
    }
}
