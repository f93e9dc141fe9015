package taskfarm.schedule;

import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.State;

/** Decides whether an attempt's outcome is the job's, costs it a retry, or is put down to something else. */
final class Retry {
    /** A job that is excused on host after host is itself the likelier cause. */
    private static final int MOST_EXCUSES_FOR_HOSTS = 2;

    private final Policy policy;
    private final HostChoice hosts;
    private final BuildChoice builds;

    Retry(Policy policy, HostChoice hosts, BuildChoice builds) {
        this.policy = policy;
        this.hosts = hosts;
        this.builds = builds;
    }

    Event.Verdict verdict(Running running, Cause cause, long now) {
        if (cause == Cause.SUCCESS || cause == Cause.KILLS_HOSTS) {
            return Event.Verdict.FINAL;
        } else if (cause.state() == State.INTERRUPTED) {
            return Event.Verdict.EXCUSED;
        } else if (AttemptCounts.countsAsFailure(cause) && (blamesHost(running, now) || blamesBuild(running, cause))) {
            return Event.Verdict.EXCUSED;
        } else if (running.record().setbacks.charged() >= policy.retries()) {
            return Event.Verdict.FINAL;
        }
        // Only another host can see a directory that this one doesn't.
        boolean mayHelp = cause != Cause.NO_DIRECTORY || hosts.hasOther(running.member, running.choice, now);
        return mayHelp ? Event.Verdict.RETRY : Event.Verdict.FINAL;
    }

    private boolean blamesHost(Running running, long now) {
        return (running.probe || running.member.record.bad())
                && running.record().setbacks.excused() < MOST_EXCUSES_FOR_HOSTS
                && hosts.hasOther(running.member, running.choice, now);
    }

    /** A build that has yet to work on the host gets the blame, once for each job, while another is left to try. */
    private boolean blamesBuild(Running running, Cause cause) {
        Choice choice = running.choice;
        String build = running.attempt.build();
        if (choice.lane().demands.size() == 1
                || cause == Cause.NO_DIRECTORY
                || running.record().setbacks.failedBuilds().contains(build)) {
            return false;
        }
        BuildTrial trial = running.member.record.trial(build);
        return (policy.sameBuild() ? trial.isRetired() : trial.isDoubtful()) && builds.hasOther(choice, running.member);
    }
}
