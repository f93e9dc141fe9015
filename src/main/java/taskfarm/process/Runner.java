package taskfarm.process;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.Signal;

/**
 * Runs one worker's attempts, one at a time, on a thread that is that worker's own. The thread's working directory
 * becomes that of its latest job, so it must use no relative path.
 */
public final class Runner implements AutoCloseable {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(5);
    private static final Duration LAST_PAUSE_FOR_A_START = Duration.ofSeconds(1);
    private static final Duration PAUSE_FOR_FILES = Duration.ofMillis(100);
    private static final int LOOKS_FOR_FILES = 30;

    private final Supervisor supervisor;
    private volatile int stopSignal;
    private volatile @Nullable Workplace workplace;
    private boolean running;
    private boolean closed;

    Runner(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    /**
     * Returns once every process of the attempt has ended.
     *
     * @param stillRunning called once, on this thread, where the job is still running some 20 ms after its start
     */
    public Outcome run(Launch launch, Runnable stillRunning) {
        if (!begin()) {
            return Outcome.of(Cause.STOPPED, Ending.STOPPED);
        }
        try {
            return attempt(launch, stillRunning);
        } finally {
            end();
        }
    }

    /**
     * From any thread: sends the signal to the attempt's processes, and KILL after the grace, or at once where it is
     * KILL. It holds for the run in progress and for later ones, which start nothing, until {@link #reset}.
     */
    public synchronized void stop(int signal) {
        if (stopSignal != Signal.KILL) {
            stopSignal = signal;
        }
        Workplace place = workplace;
        if (place != null && running) {
            place.waker().wake();
        }
    }

    /** Forgets any {@link #stop}. */
    public synchronized void reset() {
        if (!closed) {
            stopSignal = 0;
        }
    }

    /** From any thread; an attempt in progress is killed. */
    @Override
    public synchronized void close() {
        closed = true;
        stop(Signal.KILL);
        Workplace place = workplace;
        if (place != null && !running) {
            workplace = null;
            place.close();
        }
    }

    Supervisor supervisor() {
        return supervisor;
    }

    int stopSignal() {
        return stopSignal;
    }

    synchronized boolean isRunning() {
        return running;
    }

    private synchronized boolean begin() {
        running = stopSignal == 0;
        return running;
    }

    private synchronized void end() {
        running = false;
        if (closed) {
            close();
        }
    }

    private Outcome attempt(Launch launch, Runnable stillRunning) {
        String directory = launch.invocation().directory();
        ExpectedFiles expected =
                new ExpectedFiles(directory, launch.invocation().expected());
        if (!expected.isEmpty()) {
            pause(expected.untilTimesDiffer());
        }
        for (Duration pause = FIRST_PAUSE; stopSignal == 0; pause = pause.multipliedBy(2)) {
            if (supervisor.leaseExpired()) {
                return Outcome.of(Cause.STOPPED, Ending.CUT_OFF);
            }
            try {
                return execute(launch, directory, expected, stillRunning);
            } catch (StartFailure failure) {
                if (!failure.isTransient() || pause.compareTo(LAST_PAUSE_FOR_A_START) > 0) {
                    releaseFiles();
                    return failure.outcome();
                }
                pause(pause);
            }
        }
        releaseFiles();
        return Outcome.of(Cause.STOPPED, Ending.STOPPED);
    }

    private Outcome execute(Launch launch, String directory, ExpectedFiles expected, Runnable stillRunning)
            throws StartFailure {
        Workplace place = workplace();
        place.starter().enter(directory);
        place.files().open(launch, directory);
        long started = System.nanoTime();
        int pid = place.starter().start(launch, directory, place.files());
        place.files().release();
        Outcome outcome = new Execution(this, place, launch, stillRunning, started).await(pid);
        if (outcome.cause() == Cause.SUCCESS && !expected.isEmpty()) {
            outcome = awaitFiles(expected, outcome);
        }
        boolean failed = outcome.cause() != Cause.SUCCESS && outcome.cause() != Cause.STOPPED;
        return failed ? withTails(outcome, place.files()) : outcome;
    }

    private Outcome awaitFiles(ExpectedFiles expected, Outcome success) {
        String fault = expected.fault();
        for (int look = 0; fault != null && look < LOOKS_FOR_FILES; look++) {
            if (stopSignal != 0) {
                return success.as(Cause.STOPPED, Ending.STOPPED);
            }
            pause(PAUSE_FOR_FILES);
            fault = expected.fault();
        }
        return fault == null ? success : success.as(Cause.MISSING_OUTPUT, fault);
    }

    private Workplace workplace() throws StartFailure {
        Workplace place = workplace;
        if (place == null) {
            place = Workplace.open(supervisor);
            workplace = place;
        }
        return place;
    }

    private void releaseFiles() {
        Workplace place = workplace;
        if (place != null) {
            place.files().release();
        }
    }

    private static void pause(Duration duration) {
        long end = System.nanoTime() + duration.toNanos();
        for (long left = duration.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private static Outcome withTails(Outcome failure, JobFiles files) {
        return new Outcome(
                failure.cause(),
                failure.exit(),
                failure.signal(),
                failure.wall(),
                failure.cpu(),
                failure.maxRssKb(),
                failure.reason(),
                files.stderrTail(),
                files.stdoutTail(),
                failure.warning());
    }
}
