package taskfarm.job;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** Where a job stands, as users see it. */
public enum State {
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    TIMEOUT,
    OUT_OF_MEMORY,
    NOT_STARTED,
    INTERRUPTED,
    CANCELLED;

    /** The states that {@code status} counts as failed. */
    public static Set<State> unsuccessful() {
        Set<State> states = EnumSet.allOf(State.class);
        states.removeIf(state -> !state.isUnsuccessful());
        return states;
    }

    /** Such as {@code out-of-memory}. */
    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Whether the job is at fault, so that the failure policy applies. */
    public boolean isFailure() {
        return this == FAILED || this == TIMEOUT || this == OUT_OF_MEMORY;
    }

    /** Whether the job has ended without success, through its own fault or not. */
    public boolean isUnsuccessful() {
        return isFailure() || this == NOT_STARTED || this == CANCELLED;
    }
}
