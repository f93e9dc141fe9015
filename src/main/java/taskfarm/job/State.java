package taskfarm.job;

import java.util.Locale;

/** Where a job stands, as users see it. */
public enum State {
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    TIMEOUT,
    OUT_OF_MEMORY,
    NOT_STARTED,
    INTERRUPTED;

    /** Such as {@code out-of-memory}. */
    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Whether the job is at fault, so that the failure policy applies. */
    public boolean isFailure() {
        return this == FAILED || this == TIMEOUT || this == OUT_OF_MEMORY;
    }
}
