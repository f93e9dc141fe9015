package taskfarm.report;

import java.util.List;
import taskfarm.job.State;
import taskfarm.state.RunState;

/**
 * Counts each job in exactly one of four groups, so that a script that reads these counts misses none.
 *
 * @param failed ended without success, whatever the cause
 * @param pending still to run, for the first time or again
 */
record JobCounts(int succeeded, int failed, int running, int pending) {
    /** The states, in the order in which they are shown. */
    static final List<State> ORDER = List.of(
            State.SUCCEEDED,
            State.FAILED,
            State.TIMEOUT,
            State.OUT_OF_MEMORY,
            State.NOT_STARTED,
            State.INTERRUPTED,
            State.RUNNING,
            State.PENDING);

    static JobCounts of(RunState state) {
        int succeeded = state.count(State.SUCCEEDED);
        int running = state.count(State.RUNNING);
        int pending = state.count(State.PENDING) + state.count(State.INTERRUPTED);
        return new JobCounts(succeeded, state.jobs() - succeeded - running - pending, running, pending);
    }

    int done() {
        return succeeded + failed;
    }

    int jobs() {
        return done() + running + pending;
    }

    /** The share of jobs that are done, scaled to {@code outOf}. It is rounded down, so that 100% means all. */
    int done(int outOf) {
        return jobs() == 0 ? 0 : (int) ((long) outOf * done() / jobs());
    }
}
