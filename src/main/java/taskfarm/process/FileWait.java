package taskfarm.process;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Units;

/**
 * Which of a job's files a worker's thread is using, and for how many of the {@link Watchdog}'s ticks. The thread only
 * leaves a note here, so an ordinary job pays no system call for it.
 */
final class FileWait {
    /** A file system that is merely slow is left to answer, whatever the timeout. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private static final String REMEDY = "; see whether that is a named pipe, or on a file server that hangs";

    private int thread;
    private @Nullable String file;
    private @Nullable Outcome ended;
    private int ticks;
    private boolean givenUp;

    /** A thread that was given up goes no further, since the job may be running elsewhere by now. */
    synchronized void beforeStart(String what) throws StartFailure {
        if (givenUp) {
            throw StartFailure.ofStop(ExitReason.STOPPED);
        }
        if (thread == 0) {
            thread = Libc.threadId();
        }
        file = what;
        ended = null;
        ticks = 0;
    }

    synchronized void afterEnd(String what, Outcome soFar) {
        file = what;
        ended = soFar;
        ticks = 0;
    }

    synchronized void end() {
        file = null;
    }

    synchronized boolean isGivenUp() {
        return givenUp;
    }

    /** The attempt's outcome where the wait has now lasted too long, else null. */
    synchronized @Nullable Outcome tick(boolean stopped, @Nullable Duration timeout) {
        if (file == null) {
            return null;
        }
        Duration waited = Watchdog.TICK.multipliedBy(ticks++);
        boolean timedOut = timeout != null && waited.compareTo(timeout) >= 0;
        if (!(stopped || timedOut) || waited.compareTo(PATIENCE) < 0) {
            return null;
        }
        givenUp = true;
        if (ended != null && ended.cause() != Cause.SUCCESS) {
            return ended;
        }
        Cause cause = timedOut ? Cause.TIMEOUT : Cause.STOPPED;
        String reason = timedOut
                ? "timed out after " + Units.duration(Objects.requireNonNull(timeout)) + " waiting for " + file + REMEDY
                : ExitReason.STOPPED + " while waiting for " + file;
        return ended == null ? Outcome.of(cause, reason) : ended.as(cause, reason);
    }

    /** Frees the thread where a signal can, so that it isn't left as a reader or writer of a named pipe. */
    synchronized void interrupt() {
        Libc.interrupt(thread);
    }
}
