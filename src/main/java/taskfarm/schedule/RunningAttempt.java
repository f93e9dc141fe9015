package taskfarm.schedule;

import taskfarm.job.Attempt;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.state.JobRecord;
import taskfarm.state.Stage;

/** An attempt under way, with what the planner must remember of it. */
final class RunningAttempt {
    final Attempt attempt;
    final Candidate candidate;
    final HostState host;
    /** The index of its worker among the host's. */
    final int place;
    /** Whether it tests a host that keeps failing, so that a failure is not the job's. */
    boolean probe;

    RunningAttempt(Attempt attempt, Candidate candidate, HostState host, int place) {
        this.attempt = attempt;
        this.candidate = candidate;
        this.host = host;
        this.place = place;
    }

    boolean isStopping() {
        return record().stage() instanceof Stage.Stopping;
    }

    JobRecord record() {
        return candidate.waiting().record;
    }
}
