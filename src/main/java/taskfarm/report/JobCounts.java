package taskfarm.report;

import java.util.List;
import java.util.function.ToIntFunction;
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
            State.CANCELLED,
            State.INTERRUPTED,
            State.RUNNING,
            State.PENDING);

    static JobCounts of(RunState state) {
        return of(state::count);
    }

    /** Only the jobs that the latest master is to run. */
    static JobCounts ofSelected(RunState state) {
        return of(state::countSelected);
    }

    private static JobCounts of(ToIntFunction<State> count) {
        int failed = 0;
        for (State each : ORDER) {
            failed += each.isUnsuccessful() ? count.applyAsInt(each) : 0;
        }
        return new JobCounts(
                count.applyAsInt(State.SUCCEEDED),
                failed,
                count.applyAsInt(State.RUNNING),
                count.applyAsInt(State.PENDING) + count.applyAsInt(State.INTERRUPTED));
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
