package taskfarm.schedule;

import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.AttemptCounts;
import taskfarm.state.BuildHealth;

/** Decides whether an attempt's outcome is final, costs the job a retry, or is excused as not the job's fault. */
final class RetryPolicy {
    /** A job that fails on one host after another is probably at fault itself. */
    private static final int MOST_EXCUSES_FOR_HOSTS = 2;

    private final Policy policy;
    private final HostRanking hosts;
    private final BuildSelector builds;

    RetryPolicy(Policy policy, HostRanking hosts, BuildSelector builds) {
        this.policy = policy;
        this.hosts = hosts;
        this.builds = builds;
    }

    Event.Verdict verdict(RunningAttempt running, Cause cause, long now) {
        if (cause == Cause.SUCCESS || cause == Cause.KILLS_HOSTS || cause == Cause.CANCELLED) {
            return Event.Verdict.FINAL;
        } else if (cause.state() == State.INTERRUPTED) {
            return Event.Verdict.EXCUSED;
        } else if (AttemptCounts.countsAsFailure(cause) && (blamesHost(running, now) || blamesBuild(running, cause))) {
            return Event.Verdict.EXCUSED;
        } else if (running.record().retries().charged() >= policy.retries()) {
            return Event.Verdict.FINAL;
        }
        // Only another host can see a directory that this one doesn't.
        boolean mayHelp = cause != Cause.NO_DIRECTORY || hosts.hasOther(running.host, running.candidate, now);
        return mayHelp ? Event.Verdict.RETRY : Event.Verdict.FINAL;
    }

    private boolean blamesHost(RunningAttempt running, long now) {
        return (running.probe || running.host.record.bad())
                && running.record().retries().excused() < MOST_EXCUSES_FOR_HOSTS
                && hosts.hasOther(running.host, running.candidate, now);
    }

    /** A build that has yet to work on the host gets the blame, once for each job, while another is left to try. */
    private boolean blamesBuild(RunningAttempt running, Cause cause) {
        Candidate candidate = running.candidate;
        String build = running.attempt.build();
        if (candidate.queue().demands.size() == 1
                || cause == Cause.NO_DIRECTORY
                || running.record().retries().failedBuilds().contains(build)) {
            return false;
        }
        BuildHealth health = running.host.record.buildHealth(build);
        return (policy.sameBuild() ? health.isRetired() : health.isDoubtful())
                && builds.hasOther(candidate, running.host);
    }
}
