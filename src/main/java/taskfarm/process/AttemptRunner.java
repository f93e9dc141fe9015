package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/** The attempts that one thread runs for a {@link WorkerSlot}: all of them, unless a file holds it and it is relieved. */
final class AttemptRunner {
    private static final long FIRST_PAUSE_MILLIS = 5;
    private static final long LAST_PAUSE_MILLIS = 1000;
    private static final Duration PAUSE_FOR_FILES = Duration.ofMillis(100);
    private static final int LOOKS_FOR_FILES = 30;

    private final Supervisor supervisor;
    private final FileWait wait = new FileWait();
    private volatile int stopSignal;
    private volatile @Nullable WorkerResources workplace;

    AttemptRunner(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    Outcome attempt(Launch launch, Runnable stillRunning) {
        try {
            while (supervisor.stderr().isOverfull() && stopSignal == 0) {
                Threads.pause(PAUSE_FOR_FILES);
            }
            ExpectedFiles expected = expectedFiles(launch);
            WorkerResources place = start(launch);
            Outcome outcome = new Execution(supervisor, this, place, launch, stillRunning).await();
            if (outcome.cause() == Cause.SUCCESS && expected != null) {
                outcome = awaitFiles(expected, outcome);
            }
            if (outcome.cause() == Cause.SUCCESS) {
                wait.afterEnd(JobFiles.LOG, outcome);
                String loss = place.files().loss(expected == null ? List.of() : expected.paths());
                outcome = loss == null ? outcome : outcome.as(Cause.MISSING_OUTPUT, loss);
            }
            wait.afterEnd(JobFiles.LOG, outcome); // closing a log may wait for its server too
            boolean failed = outcome.cause() != Cause.SUCCESS && outcome.cause() != Cause.STOPPED;
            return failed ? explained(outcome, launch, place.files()) : outcome;
        } catch (StartFailure failure) {
            return failure.outcome();
        } finally {
            WorkerResources place = workplace;
            if (place != null) {
                place.files().release();
            }
            wait.end();
        }
    }

    /** The runner's lock orders the calls of this and of the methods down to {@link #close}. */
    void stop(int signal) {
        if (stopSignal != Signal.KILL) {
            stopSignal = signal;
        }
    }

    void forgetStop() {
        stopSignal = 0;
    }

    void wake() {
        WorkerResources place = workplace;
        if (place != null) {
            place.waker().wake();
        }
    }

    /** The attempt's outcome where its thread is now given up; should that come back, it ends what it has started. */
    @Nullable
    Outcome giveUpIfHeld(@Nullable Duration timeout) {
        Outcome outcome = wait.tick(stopSignal != 0, timeout);
        if (outcome != null) {
            stopSignal = Signal.KILL;
            WorkerResources place = workplace;
            if (place != null) {
                place.mark().killChildren();
            }
            wake();
            wait.interrupt();
        }
        return outcome;
    }

    void close() {
        WorkerResources place = workplace;
        workplace = null;
        if (place != null) {
            place.close();
        }
    }

    int stopSignal() {
        return stopSignal;
    }

    boolean isGivenUp() {
        return wait.isGivenUp();
    }

    private @Nullable ExpectedFiles expectedFiles(Launch launch) throws StartFailure {
        List<String> names = launch.invocation().expected();
        if (names.isEmpty()) {
            return null;
        }
        wait.beforeStart(ExpectedFiles.ANY);
        ExpectedFiles expected = new ExpectedFiles(launch.invocation().directory(), names);
        wait.end();
        Threads.pause(expected.untilTimesDiffer());
        return expected;
    }

    private WorkerResources start(Launch launch) throws StartFailure {
        for (long pause = FIRST_PAUSE_MILLIS; ; pause *= 2) {
            try {
                return tryStart(launch);
            } catch (StartFailure failure) {
                if (!failure.isTransient() || pause > LAST_PAUSE_MILLIS) {
                    throw failure;
                }
                wait.end();
                Threads.pause(Duration.ofMillis(pause));
            }
        }
    }

    private WorkerResources tryStart(Launch launch) throws StartFailure {
        WorkerResources place = workplace;
        if (place == null) {
            place = WorkerResources.open(supervisor, wait);
            workplace = place;
        }
        String directory = launch.invocation().directory();
        requireNoStop();
        wait.beforeStart("its directory");
        place.starter().enter(directory);
        place.files().open(launch, directory);
        requireNoStop();
        wait.beforeStart(Starter.PROGRAM);
        long started = System.nanoTime();
        int pid = place.starter().start(launch, directory, place.files());
        place.tree().begin(pid, started);
        if (supervisor.leaseExpired()) {
            // This thread was frozen just before the start, and the guardian's sweep is over.
            place.tree().signalAll(Signal.KILL);
        }
        place.files().releaseInput();
        wait.end();
        return place;
    }

    private void requireNoStop() throws StartFailure {
        if (supervisor.leaseExpired()) {
            throw StartFailure.ofStop(ExitReason.CUT_OFF);
        }
        if (stopSignal != 0) {
            throw StartFailure.ofStop(ExitReason.STOPPED);
        }
    }

    private Outcome awaitFiles(ExpectedFiles expected, Outcome success) {
        for (int look = 0; ; look++) {
            wait.afterEnd(ExpectedFiles.ANY, success);
            String fault = expected.fault();
            wait.end();
            if (fault == null) {
                return success;
            }
            if (look == LOOKS_FOR_FILES) {
                return success.as(Cause.MISSING_OUTPUT, fault);
            }
            if (stopSignal != 0) {
                return success.as(Cause.STOPPED, ExitReason.STOPPED);
            }
            Threads.pause(PAUSE_FOR_FILES);
        }
    }

    /** With what the program's first line and the job's last lines tell. */
    private Outcome explained(Outcome failure, Launch launch, JobFiles files) {
        Outcome outcome = failure.withTails(files.stderrTail(), files.stdoutTail());
        boolean notFound = failure.cause() == Cause.EXIT
                && Integer.valueOf(StartFailure.NOT_FOUND).equals(failure.exit());
        Optional<String> lineEnd =
                notFound ? StartDiagnosis.ofLineEnd(launch.invocation().argv().get(0)) : Optional.empty();
        return lineEnd.isPresent() ? outcome.as(Cause.CANNOT_START, lineEnd.get()) : outcome;
    }
}
