package taskfarm.job;

/** Why an attempt ended. The journal stores these names. */
public enum Cause {
    SUCCESS(State.SUCCEEDED),
    EXIT(State.FAILED),
    SIGNAL(State.FAILED),
    /** The outcome's exit code is 126 or 127, as a shell would give. */
    CANNOT_START(State.FAILED),
    MISSING_OUTPUT(State.FAILED),
    /** It exited with 0 under {@code --strict}, but what it left running failed or had to be killed. */
    LEFTOVERS(State.FAILED),
    /** The job was running on three hosts when each was lost. */
    KILLS_HOSTS(State.FAILED),
    TIMEOUT(State.TIMEOUT),
    OUT_OF_MEMORY(State.OUT_OF_MEMORY),
    NO_DIRECTORY(State.NOT_STARTED),
    /** No host can ever take the job, or one of its prerequisites has not succeeded. */
    NO_HOST(State.NOT_STARTED),
    /** The farm or the batch system stopped it, whatever it then exited with. */
    STOPPED(State.INTERRUPTED),
    /** A {@code checkpoint=} job exited with 75. */
    CHECKPOINT(State.INTERRUPTED),
    HOST_LOST(State.INTERRUPTED),
    /** The user cancelled it, whatever it then exited with. */
    CANCELLED(State.CANCELLED);

    private final State state;

    Cause(State state) {
        this.state = state;
    }

    public State state() {
        return state;
    }
}
