package taskfarm.schedule;

import org.jspecify.annotations.Nullable;
import taskfarm.job.ExitStatus;
import taskfarm.job.Signal;
import taskfarm.job.State;
import taskfarm.job.Units;

/** How a run ends in which nothing runs, and which neither a signal nor the failure policy has ended. */
final class Conclusion {
    private final RunState state;
    private final Policy policy;
    private final Fleet fleet;
    private final Backlog backlog;
    private final Admission admission;

    Conclusion(RunState state, Policy policy, Fleet fleet, Backlog backlog, Admission admission) {
        this.state = state;
        this.policy = policy;
        this.fleet = fleet;
        this.backlog = backlog;
        this.admission = admission;
    }

    int jobsLeft() {
        return state.count(State.PENDING) + state.count(State.INTERRUPTED);
    }

    Ending ofSignal(int signal, boolean allocationOver) {
        if (policy.stay() && jobsLeft() == 0) {
            return new Ending(ExitStatus.ofSignal(signal), false, ""); // That is how an idle pool is meant to end.
        }
        return allocationOver && jobsLeft() > 0
                ? outOfTime()
                : new Ending(ExitStatus.ofSignal(signal), false, "stopped by SIG" + Signal.name(signal));
    }

    /** Null while more may start. {@code dispatched} says that nothing has changed since all that fits was started. */
    @Nullable
    Ending ofList(boolean dispatched) {
        if (policy.stay() && !fleet.ranOut()) {
            return null;
        } else if (jobsLeft() == 0) {
            boolean fine =
                    state.count(State.SUCCEEDED) == state.jobs() || policy.onFailure() == Policy.OnFailure.IGNORE;
            return new Ending(fine ? ExitStatus.OK : ExitStatus.JOBS_FAILED, true, "");
        } else if (fleet.ranOut()) {
            return outOfTime();
        } else if (!admission.isReported()) {
            return null;
        } else if (fleet.open().isEmpty()) {
            return farmFailed(fleet.ever().isEmpty() ? "no host came up" : "every host was lost");
        } else if (!dispatched || !admission.delayed().isEmpty()) {
            return null;
        }
        return backlog.isEmpty() && !admission.isAnyAsideForTime()
                ? farmFailed("only a lost host could take the " + Units.count(jobsLeft(), "job") + " left")
                : new Ending(
                        ExitStatus.OUT_OF_TIME,
                        false,
                        "the allocation has too little time for the " + Units.count(jobsLeft(), "job") + " left");
    }

    private Ending outOfTime() {
        String reason = "the allocation ran out with " + Units.count(jobsLeft(), "job") + " left";
        return new Ending(ExitStatus.OUT_OF_TIME, false, reason);
    }

    private static Ending farmFailed(String reason) {
        return new Ending(ExitStatus.FARM_FAILED, false, reason);
    }
}
