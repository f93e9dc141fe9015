package taskfarm.schedule;

import taskfarm.job.Cause;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.state.AttemptCounts;

/** Leaves a job to a host with a better record, where one could take it. */
final class HostChoice {
    private static final int SOUND = 0;
    private static final int FAILED_LATELY = 1;
    private static final int FAILED_THIS_JOB = 2;
    private static final int SUSPECT = 3;

    private final HostPool pool;
    private final TimeLeft timeLeft;
    private final AttemptCounts all;

    HostChoice(HostPool pool, TimeLeft timeLeft, AttemptCounts all) {
        this.pool = pool;
        this.timeLeft = timeLeft;
        this.all = all;
    }

    boolean allows(HostState host, JobQueue queue, WaitingJob waiting, long now) {
        String failedOn = queue.retries.failedOn();
        int rank = rank(host, failedOn);
        return rank == SOUND
                || (failedOn.isEmpty() && host.probes.isDue(now, all.successes()))
                || !hasBetter(rank, failedOn, queue, waiting, now);
    }

    /** Whether the job is a test of this host, which then counts as sent. */
    boolean sendsProbe(HostState host, Candidate candidate, long now) {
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
                    && queue.mostMemory(other) >= waiting.memory
                    && queue.windowFor(timeLeft.on(other, now)).admits(waiting.time)) {
                return true;
            }
        }
        return false;
    }

    private static int rank(HostState host, String failedOn) {
        if (host.record.health().isSuspect()) {
            return SUSPECT;
        } else if (failedOn.isEmpty()) {
            return SOUND;
        } else if (failedOn.equals(host.record.name())) {
            return FAILED_THIS_JOB;
        }
        return host.record.counts().streak() > 0 ? FAILED_LATELY : SOUND;
    }

    /** When a host that keeps failing gets another job: after some time or some successes elsewhere, ever more rarely. */
    static final class Probes {
        private static final long REST_MILLIS = 10_000;
        private static final long REST_SUCCESSES = 8;
        private static final int MOST_DOUBLINGS = 7;

        private long lastMillis;
        private long lastSuccesses;
        private int doublings;

        boolean isDue(long now, long successes) {
            return now - lastMillis >= REST_MILLIS << doublings
                    || successes - lastSuccesses >= REST_SUCCESSES << doublings;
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
