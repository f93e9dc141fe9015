package taskfarm.schedule;

import org.jspecify.annotations.Nullable;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.os.Units;
import taskfarm.state.RunState;

/**
 * Decides whether a run with no running jobs is over, and with which exit status. {@link FailureLimit} does that for a
 * run that failed jobs have ended.
 */
final class RunEndPolicy {
    private final RunState state;
    private final Policy policy;
    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;

    RunEndPolicy(RunState state, Policy policy, HostPool pool, Backlog backlog, Admission admission) {
        this.state = state;
        this.policy = policy;
        this.pool = pool;
        this.backlog = backlog;
        this.admission = admission;
    }

    RunResult ofSignal(int signal, boolean allocationOver) {
        if (policy.stay() && state.waiting() == 0) {
            return new RunResult(ExitStatus.ofSignal(signal), false, ""); // That is how an idle pool is meant to end.
        }
        return allocationOver && state.waiting() > 0
                ? outOfTime()
                : new RunResult(ExitStatus.ofSignal(signal), false, "stopped by SIG" + Signal.name(signal));
    }

    /**
     * The result of a run that no signal has stopped, or null while more jobs may start.
     *
     * @param dispatched whether nothing has changed since the last dispatch, which left nothing running
     */
    @Nullable
    RunResult withoutSignal(boolean dispatched) {
        // A master that has just taken over may know only hosts that have run out, while its own is yet to join.
        boolean ranOut = pool.ranOut() && (admission.haveAllHostsReported() || !policy.masterMoves());
        if (policy.stay() && !ranOut && !state.isDrained()) {
            return null;
        } else if (state.waiting() == 0) {
            boolean fine = !anyUnsuccessful() || policy.onFailure() == Policy.OnFailure.IGNORE;
            return new RunResult(fine ? ExitStatus.OK : ExitStatus.JOBS_FAILED, true, "");
        } else if (state.isDrained()) {
            return new RunResult(
                    ExitStatus.OUT_OF_TIME,
                    false,
                    "it was drained with " + Units.count(state.waiting(), "job") + " left");
        } else if (ranOut) {
            return outOfTime();
        } else if (!admission.haveAllHostsReported()) {
            return null;
        } else if (pool.open().isEmpty()) {
            return farmFailed(pool.ever().isEmpty() ? "no host came up" : "every host was lost");
        } else if (!dispatched || !admission.delayed().isEmpty()) {
            return null;
        }
        String gone = policy.releaseIdle() ? "a host that was lost or given back" : "a lost host";
        return backlog.isEmpty() && !admission.isAnyParkedByWalltime()
                ? farmFailed("only " + gone + " could take the " + Units.count(state.waiting(), "job") + " left")
                : new RunResult(
                        ExitStatus.OUT_OF_TIME,
                        false,
                        "the allocation has too little time for the " + Units.count(state.waiting(), "job") + " left");
    }

    private boolean anyUnsuccessful() {
        for (State each : State.values()) {
            if (each.isUnsuccessful() && state.countSelected(each) > 0) {
                return true;
            }
        }
        return false;
    }

    private RunResult outOfTime() {
        String reason = "the allocation ran out with " + Units.count(state.waiting(), "job") + " left";
        return new RunResult(ExitStatus.OUT_OF_TIME, false, reason);
    }

    private static RunResult farmFailed(String reason) {
        return new RunResult(ExitStatus.FARM_FAILED, false, reason);
    }
}
