package taskfarm.api;

import java.util.concurrent.ExecutionException;

/**
 * A call gave no result. Its {@linkplain #getCause() cause} is never null, and is:
 *
 * <ul>
 *   <li>what the call threw, with the stack trace of the JVM that it ran in;
 *   <li>a {@link java.util.concurrent.TimeoutException}, where no worker was free in time;
 *   <li>otherwise an {@link java.io.IOException} that says why: the call ended its JVM, the run was refused or cut
 *       short, or what it threw can't be serialized, in which case the message holds that stack trace.
 * </ul>
 */
public final class CallException extends ExecutionException {
    private static final long serialVersionUID = 1;

    /** The argument's position. */
    private final int index;

    CallException(int index, Throwable cause) {
        super("call " + index + " failed: " + cause, cause);
        this.index = index;
    }

    /**
     * Says which call it was.
     *
     * @return the position of its argument in the list, from 0; 0 for a call that was submitted alone
     */
    public int index() {
        return index;
    }
}
