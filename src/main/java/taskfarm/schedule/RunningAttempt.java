package taskfarm.schedule;

import taskfarm.job.Attempt;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.JobRecord;
import taskfarm.state.Stage;

/** An attempt under way, with what the planner must remember of it. */
final class RunningAttempt {
    final Attempt attempt;
    final Candidate candidate;
    final HostState host;
    /** The index of its worker among the host's. */
    final int slot;
    /** Whether it is a probe of a suspect host, so that a failure is not charged to the job. */
    boolean probe;

    RunningAttempt(Attempt attempt, Candidate candidate, HostState host, int slot) {
        this.attempt = attempt;
        this.candidate = candidate;
        this.host = host;
        this.slot = slot;
    }

    boolean isStopping() {
        return record().stage() instanceof Stage.Stopping;
    }

    JobRecord record() {
        return candidate.waiting().record;
    }
}
