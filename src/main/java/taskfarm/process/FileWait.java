package taskfarm.process;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Units;
import taskfarm.process.Supervisor.Watchdog;

/**
 * Records which of a job's files a worker's thread may be blocked on, so that the watchdog can detect a stuck thread.
 * The watchdog counts the time in its own ticks, so an ordinary job pays no system call for this.
 */
final class FileWait {
    /** A thread is never abandoned sooner, however short the timeout, since the file system may only be slow. */
    private static final Duration SHORTEST_WAIT = Duration.ofSeconds(1);

    private static final String REMEDY = "; see whether that is a named pipe, or on a file server that hangs";

    private int thread;
    private @Nullable String file;
    private @Nullable Outcome ended;
    private int ticks;
    private boolean abandoned;

    /** Throws if the thread has been abandoned, since the job may be running elsewhere by now. */
    synchronized void beforeStart(String what) throws StartFailure {
        if (abandoned) {
            throw StartFailure.ofStop(ExitReason.STOPPED);
        }
        if (thread == 0) {
            thread = Libc.threadId();
        }
        file = what;
        ended = null;
        ticks = 0;
    }

    synchronized void whileRunning(String what) {
        afterEnd(what, null);
    }

    synchronized void afterEnd(String what, @Nullable Outcome soFar) {
        file = what;
        ended = soFar;
        ticks = 0;
    }

    synchronized void end() {
        file = null;
    }

    synchronized boolean isAbandoned() {
        return abandoned;
    }

    /** Counts one tick. If the wait has now lasted too long, abandons it and returns the attempt's outcome. */
    synchronized @Nullable Outcome tick(boolean stopped, @Nullable Duration timeout) {
        if (file == null) {
            return null;
        }
        Duration waited = Watchdog.TICK.multipliedBy(ticks++);
        boolean timedOut = timeout != null && waited.compareTo(timeout) >= 0;
        if (!(stopped || timedOut) || waited.compareTo(SHORTEST_WAIT) < 0) {
            return null;
        }
        abandoned = true;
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
