package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.state.RetryState;

/**
 * Decides what becomes of the jobs of a host that is lost. They start elsewhere at no cost in retries, but only once the
 * fence has passed, by when that host has surely stopped them. {@code master.LostHostDetector} notices the loss.
 */
final class LostHosts {
    private final HostPool pool;
    private final Dispatcher dispatcher;
    private final AttemptResults results;
    private final Decisions decisions;
    private long fencedUntil;

    LostHosts(HostPool pool, Dispatcher dispatcher, AttemptResults results, Decisions decisions) {
        this.pool = pool;
        this.dispatcher = dispatcher;
        this.results = results;
        this.decisions = decisions;
    }

    void lose(HostState host, String reason, Duration fence, Instant now) {
        long millis = now.toEpochMilli();
        pool.close(host, millis);
        if (host.ranOut && !host.resultsVoid) {
            host.resultsVoid = true;
            results.revoke(host, millis);
        }
        for (RunningAttempt running : host.running()) {
            dispatcher.finish(running.attempt.id());
            Outcome outcome = outcomeOf(running, reason);
            results.record(
                    running, outcome, now, outcome.cause() == Cause.KILLS_HOSTS ? millis : millis + fence.toMillis());
            fencedUntil = Math.max(fencedUntil, millis + fence.toMillis());
        }
        pool.remove(host);
        decisions.record(new Event.Left(now, host.id, reason));
    }

    /** The run must not end within this time, or a resume could start jobs that a lost host is still running. */
    Duration fenceLeft(Instant now) {
        return Duration.ofMillis(Math.max(0, fencedUntil - now.toEpochMilli()));
    }

    private static Outcome outcomeOf(RunningAttempt running, String reason) {
        if (running.host.resultsVoid || running.isStopping()) {
            return Outcome.of(Cause.STOPPED, "its host left while its jobs were being stopped: " + reason);
        } else if (Quarantine.isLastChance(running.record().retries())) {
            return Outcome.of(
                    Cause.KILLS_HOSTS,
                    Quarantine.HOSTS_TO_FAIL + " hosts were lost while they ran it; if it exhausts memory, set mem=");
        }
        return Outcome.of(Cause.HOST_LOST, "its host was lost: " + reason);
    }

    /**
     * Keeps apart the jobs that were on lost hosts. A job that has lost two shares its next host with no other job that has
     * lost any, so the neighbours of a job that takes hosts down don't follow it to the third.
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
