package taskfarm.client;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.job.State;
import taskfarm.journal.Log;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.state.JobRecord;

/** Writes jobs' output one job after another, byte for byte, as {@code scheduler log} does. */
public final class LogPrinter {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(250);
    private static final int BLOCK = 64 * 1024;

    private final RunHandle run;
    private final boolean stderr;
    private final boolean follows;
    private final OutputStream out;
    private final ByteBuffer buffer = ByteBuffer.allocate(BLOCK);
    private RunStatus status;

    // The log that is being followed. A file stays open, as the next attempt renames it before all of it has been seen.
    private Log.@Nullable Reader open;
    private @Nullable Log followed;
    private long attemptId;
    private long position;

    /** What became of one job. */
    public enum Printed {
        OUTPUT,
        NEVER_RAN,
        NO_FILE_FOR_STDERR,
        /** The run discarded it, or its file is gone or damaged. */
        NOT_KEPT
    }

    /** @param follows whether to stay with each job until it has ended */
    public LogPrinter(RunHandle run, RunStatus status, boolean stderr, boolean follows, OutputStream out) {
        this.run = run;
        this.status = status;
        this.stderr = stderr;
        this.follows = follows;
        this.out = out;
    }

    /** Writes one job's output. It throws only where that can't be written, not where a log can't be read. */
    public Printed print(int serial) throws IOException {
        attemptId = 0;
        position = 0;
        while (true) {
            JobRecord job = status.state().find(serial);
            if (job == null) {
                close();
                return Printed.NEVER_RAN;
            }
            boolean last = !follows || !mayWriteMore(job);
            // A job that waits for another attempt has only an old log.
            Printed printed = last || job.state() == State.RUNNING || job.lastAttemptId() == attemptId
                    ? printWhatIsNew(job, last)
                    : Printed.NEVER_RAN;
            if (last) {
                close();
                return printed;
            }
            Threads.pause(LOOK_AGAIN);
            status = run.status();
        }
    }

    private boolean mayWriteMore(JobRecord job) {
        return !status.phase().isOver()
                && !job.hasResult()
                && (status.state().isSelected(job) || !status.phase().hasMaster());
    }

    private Printed printWhatIsNew(JobRecord job, boolean last) throws IOException {
        if (job.attempts() == 0 || job.state() == State.NOT_STARTED) {
            return Printed.NEVER_RAN;
        }
        if (job.lastAttemptId() != attemptId) {
            if (followed != null) {
                copy(followed);
                close();
            }
            attemptId = job.lastAttemptId();
            position = job.retries().continues() ? position : 0;
        }
        JobLogs logs = status.logs();
        Log log = (stderr ? logs.stderr(job) : logs.stdout(job)).orElse(null);
        if (log == null && stderr) {
            String tail = last ? logs.keptStderr(job) : "";
            out.write(Raw.bytes(tail.isEmpty() || tail.endsWith("\n") ? tail : tail + "\n"));
            return tail.isEmpty() ? Printed.NO_FILE_FOR_STDERR : Printed.OUTPUT;
        } else if (log == null) {
            return Printed.NOT_KEPT;
        }
        return logs.isWritten(job, log) && (last || isSettledIn(job)) ? copy(log) : Printed.NEVER_RAN;
    }

    /** An attempt is recorded a moment before its worker sets the last one's log aside. */
    private boolean isSettledIn(JobRecord job) {
        Instant started = job.started();
        return position > 0
                || started == null
                || Duration.between(started, status.now()).abs().compareTo(LOOK_AGAIN) >= 0;
    }

    private Printed copy(Log log) throws IOException {
        if (log.isPacked()) {
            close();
        }
        followed = log;
        try {
            // Opening the file afresh makes NFS look for changes.
            Log.Reader fresh = log.open();
            if (open == null) {
                open = fresh;
                position = fresh.size() < position ? 0 : position;
            } else {
                fresh.close();
            }
        } catch (IOException unreadable) {
            // One that is open already can still be read.
        }
        return open != null && copyRest(open) ? Printed.OUTPUT : Printed.NOT_KEPT;
    }

    /** Returns false where the log can't be read. */
    private boolean copyRest(Log.Reader log) throws IOException {
        while (true) {
            int size;
            try {
                size = log.read(buffer.clear(), position);
            } catch (IOException unreadable) {
                return false;
            }
            if (size <= 0) {
                return true;
            }
            out.write(buffer.array(), 0, size);
            position += size;
        }
    }

    private void close() throws IOException {
        if (open != null) {
            open.close();
            open = null;
        }
        followed = null;
    }
}
