package taskfarm.api;

/** Whose stdout and stderr the caller is shown, once the calls have ended. */
public enum Output {
    /** Every call's. */
    ALWAYS,
    /** That of the calls that failed. */
    ON_ERROR,
    /** No call's. */
    NEVER
}
