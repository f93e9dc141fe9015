package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.state.RetryState;

/**
 * Handles a lost host, once {@code master.LostHostDetector} has noticed the loss. Its jobs are requeued at no cost in
 * retries, but start only after the fence: the time within which a host that is cut off has surely stopped them.
 */
final class LostHosts {
    private final HostPool pool;
    private final Dispatcher dispatcher;
    private final AttemptResults results;
    private final Decisions decisions;
    private final Admission admission;
    private long fencedUntil;

    LostHosts(HostPool pool, Dispatcher dispatcher, AttemptResults results, Admission admission, Decisions decisions) {
        this.admission = admission;
        this.pool = pool;
        this.dispatcher = dispatcher;
        this.results = results;
        this.decisions = decisions;
    }

    void lose(HostState host, String reason, Duration fence, Instant now) {
        long millis = now.toEpochMilli();
        pool.close(host, millis);
        host.isLost = true;
        results.recent.addInDoubt(host, millis);
        if (host.ranOut && !host.resultsUntrusted) {
            host.resultsUntrusted = true;
            results.revoke(host, millis);
        }

        long fenceEnd = millis + fence.toMillis();
        for (RunningAttempt running : host.running()) {
            fenceUntil(fenceEnd);
            if (running.mpi != null) {
                running.mpi.lost(running, outcomeOf(running, host.record.name() + ": " + reason), fenceEnd);
                continue;
            }
            // Any job of the worker's queue may have been running, and may even have been what crashed the host.
            for (Prefetch.Queued next; (next = dispatcher.prefetch.takeNext(running)) != null; ) {
                giveUp(running, outcomeOf(running, reason), fenceEnd, now);
                running = dispatcher.goOn(running, next, 0, now);
            }
            dispatcher.finish(running.attempt.id());
            giveUp(running, outcomeOf(running, reason), fenceEnd, now);
        }
        pool.remove(host);
        decisions.record(new Event.Left(now, host.id, reason));
    }

    /** A lost host may be running jobs until then. */
    void fenceUntil(long millis) {
        fencedUntil = Math.max(fencedUntil, millis);
    }

    /** The run must not end within this time, or a resume could start jobs that a lost host is still running. */
    Duration fenceLeft(Instant now) {
        return Duration.ofMillis(Math.max(0, fencedUntil - now.toEpochMilli()));
    }

    /** Records the end of an attempt that a lost host may be running until {@code fenceEnd}. */
    void giveUp(RunningAttempt running, Outcome loss, long fenceEnd, Instant now) {
        admission.fence(running.attempt.serial(), fenceEnd);
        Outcome outcome = running.isDiscarded() ? running.inPlaceOf(loss) : loss;
        results.record(running, outcome, now, outcome.cause() == Cause.KILLS_HOSTS ? now.toEpochMilli() : fenceEnd);
    }

    private static Outcome outcomeOf(RunningAttempt running, String reason) {
        if (running.host.resultsUntrusted || running.isStopping()) {
            return Outcome.of(Cause.STOPPED, "its host left while its jobs were being stopped: " + reason);
        } else if (Quarantine.isLastChance(running.record().retries())) {
            return Outcome.of(
                    Cause.KILLS_HOSTS,
                    Quarantine.HOSTS_TO_FAIL + " hosts were lost while they ran it; if it exhausts memory, set mem=");
        }
        return Outcome.of(Cause.HOST_LOST, "its host was lost: " + reason);
    }

    /**
     * Isolates a job that may be crashing its hosts. A job fails when the third host is lost under it. So after two
     * losses it shares no host with another job that has had a loss, and innocent jobs don't fail along with it.
     */
    static final class Quarantine {
        static final int HOSTS_TO_FAIL = 3;

        private int suspects;
        private int onLastChance;

        static boolean isLastChance(RetryState retries) {
            return retries.hostsLost() >= HOSTS_TO_FAIL - 1;
        }

        boolean admits(JobQueue queue) {
            return queue.retries.hostsLost() == 0 || (isLastChance(queue.retries) ? suspects : onLastChance) == 0;
        }

        void count(JobQueue queue, int change) {
            if (queue.retries.hostsLost() > 0) {
                suspects += change;
                onLastChance += isLastChance(queue.retries) ? change : 0;
            }
        }
    }
}
