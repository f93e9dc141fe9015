package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/**
 * Runs a {@link WorkerSlot}'s attempts on one thread: starts each, waits for it and checks its output. If the thread
 * gets stuck on a file, the slot abandons it together with this runner, and creates another.
 */
final class AttemptRunner {
    private static final long FIRST_PAUSE_MILLIS = 5;
    private static final long LAST_PAUSE_MILLIS = 1000;
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final int FILE_CHECK_RETRIES = 30;

    private final Supervisor supervisor;
    private final FileWait wait = new FileWait();
    private final Semaphore wakeUps = new Semaphore(0);
    private volatile int stopSignal;
    private volatile @Nullable WorkerResources openResources;

    AttemptRunner(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    Outcome attempt(Launch launch, AttemptListener listener) {
        MpiLaunch mpi = launch.mpi();
        if (mpi == null) {
            return attempt(launch, null, listener);
        }
        Ranks ranks = new Ranks(supervisor, mpi, launch.attemptId());
        return mpi.runsJob() ? attempt(launch, ranks, listener) : hostRanks(launch, ranks);
    }

    /** On a further host of an MPI job. The master sends a stop when the job has ended on its first. */
    private Outcome hostRanks(Launch launch, Ranks ranks) {
        wait.whileRunning("its prerequisites' files");
        launch.changedFolders().forEach(InputFiles::refresh);
        wait.end();
        wakeUps.drainPermits();
        while (stopSignal == 0) {
            wakeUps.acquireUninterruptibly();
        }
        return ranks.end(Outcome.of(Cause.SUCCESS, ""), () -> stopSignal == Signal.KILL);
    }

    private Outcome attempt(Launch planned, @Nullable Ranks ranks, AttemptListener listener) {
        String scratch = null;
        try {
            while (supervisor.stderr().isOverfull() && stopSignal == 0) {
                Threads.pause(POLL_INTERVAL);
            }
            List<Long> inputs = InputFiles.look(planned, wait);
            scratch = planned.invocation().hasScratch() ? supervisor.scratch().make() : null;
            Launch launch = scratch == null ? planned : planned.withVariable("TMPDIR=" + scratch);
            ExpectedFiles expected = expectedFiles(launch);
            WorkerResources resources = start(launch, ranks);
            Outcome outcome = new AttemptMonitor(supervisor, this, resources, launch, listener).await();
            outcome = ranks == null ? outcome : endRanks(ranks, outcome);
            PackedOutput packed = resources.files().packed();
            outcome = packed == null ? outcome : packed.finish(outcome);
            if (outcome.cause() == Cause.SUCCESS) {
                outcome = judged(inputs.isEmpty() ? outcome : outcome.having(inputs), launch, resources.files());
            }
            if (outcome.cause() == Cause.SUCCESS && expected != null) {
                outcome = awaitFiles(expected, outcome);
            }
            if (outcome.cause() == Cause.SUCCESS) {
                wait.afterEnd(JobFiles.LOG, outcome);
                String writeError = resources.files().writeError(expected == null ? List.of() : expected.paths());
                outcome = writeError == null ? outcome : outcome.as(Cause.MISSING_OUTPUT, writeError);
            }
            wait.afterEnd(JobFiles.LOG, outcome); // closing a log may wait for its server too
            boolean failed = outcome.cause() != Cause.SUCCESS && outcome.cause() != Cause.STOPPED;
            return failed ? withDiagnostics(outcome, launch, resources.files()) : outcome;
        } catch (StartFailure failure) {
            return failure.outcome();
        } finally {
            WorkerResources resources = openResources;
            if (resources != null) {
                resources.files().release();
            }
            if (ranks != null) {
                ranks.removeFiles();
            }
            wait.end();
            if (scratch != null) {
                Scratch.remove(scratch);
            }
        }
    }

    /** The caller holds the slot's lock, for this method and for those down to {@link #close}. */
    void stop(int signal) {
        if (stopSignal != Signal.KILL) {
            stopSignal = signal;
        }
    }

    void forgetStop() {
        stopSignal = 0;
    }

    void wake() {
        wakeUps.release();
        WorkerResources resources = openResources;
        if (resources != null) {
            resources.poller().wake();
        }
    }

    /**
     * Abandons the thread if it has been stuck on a file for too long, and returns the attempt's outcome; otherwise
     * returns null. An abandoned thread that wakes up later kills whatever it has started.
     */
    @Nullable
    Outcome abandonIfStuck(@Nullable Duration timeout) {
        Outcome outcome = wait.tick(stopSignal != 0, timeout);
        if (outcome != null) {
            stopSignal = Signal.KILL;
            WorkerResources resources = openResources;
            if (resources != null) {
                resources.mark().killChildren();
            }
            wake();
            wait.interrupt();
        }
        return outcome;
    }

    void close() {
        WorkerResources resources = openResources;
        openResources = null;
        if (resources != null) {
            resources.close();
        }
    }

    int stopSignal() {
        return stopSignal;
    }

    boolean isAbandoned() {
        return wait.isAbandoned();
    }

    /** The job's own processes tell nothing of what its ranks used, so that is left unknown. */
    private Outcome endRanks(Ranks ranks, Outcome job) {
        Outcome unmeasured = new Outcome(
                job.cause(), job.exit(), job.signal(), job.wall(), null, null, job.reason(), "", "", job.warning());
        return ranks.end(unmeasured, () -> job.cause() != Cause.SUCCESS || stopSignal == Signal.KILL);
    }

    /**
     * Takes account of what exit 0 may hide. Leftovers fail an MPI job even without {@code --strict}, because an
     * {@code srun} in the background uses no CPU however busy its ranks are, and so gets killed as idle.
     */
    private static Outcome judged(Outcome success, Launch launch, JobFiles files) {
        if ((launch.invocation().isStrict() || launch.mpi() != null) && Outcome.failsIfStrict(success.warning())) {
            return success.withWarning("")
                    .as(Cause.LEFTOVERS, "exit 0, but " + success.warning().replaceFirst("^killed", "the farm killed"));
        }
        return files.hasPipeReport() && success.warning().isEmpty()
                ? success.withWarning(Outcome.PIPE_FAILED + ", which bash ignores; --strict makes that a failure")
                : success;
    }

    private @Nullable ExpectedFiles expectedFiles(Launch launch) throws StartFailure {
        List<String> names = launch.invocation().expected();
        if (names.isEmpty()) {
            return null;
        }
        wait.beforeStart(ExpectedFiles.ANY);
        ExpectedFiles expected = new ExpectedFiles(launch.invocation().directory(), names);
        wait.end();
        Threads.pause(expected.delayForNewMtime());
        return expected;
    }

    private WorkerResources start(Launch launch, @Nullable Ranks ranks) throws StartFailure {
        if (ranks != null) {
            wait.beforeStart("its hostfile");
            ranks.writeFiles();
        }
        for (long pause = FIRST_PAUSE_MILLIS; ; pause *= 2) {
            try {
                return tryStart(launch, ranks);
            } catch (StartFailure failure) {
                if (!failure.isTransient() || pause > LAST_PAUSE_MILLIS) {
                    throw failure;
                }
                wait.end();
                Threads.pause(Duration.ofMillis(pause));
            }
        }
    }

    private WorkerResources tryStart(Launch launch, @Nullable Ranks ranks) throws StartFailure {
        WorkerResources resources = openResources;
        if (resources == null) {
            resources = WorkerResources.open(supervisor, wait);
            openResources = resources;
        }
        String directory = launch.invocation().directory();
        requireNoStop();
        wait.beforeStart("its directory");
        resources.starter().enter(directory);
        resources.files().open(launch, directory);
        requireNoStop();
        wait.beforeStart(JobStarter.PROGRAM);
        long started = System.nanoTime();
        int pid;
        if (ranks == null) {
            pid = resources.starter().start(launch, directory, resources.files());
        } else {
            try (JobStarter starter = new JobStarter(ranks.environment(), resources.mark(), wait)) {
                pid = starter.start(launch, directory, resources.files());
            }
        }
        resources.tree().begin(pid, started);
        if (supervisor.leaseExpired()) {
            // This thread was frozen just before the spawn, and the guardian has already killed the other jobs.
            resources.tree().signalAll(Signal.KILL);
        }
        resources.files().releaseInput();
        wait.end();
        return resources;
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
        for (int retries = 0; ; retries++) {
            wait.afterEnd(ExpectedFiles.ANY, success);
            String fault = expected.fault();
            wait.end();
            if (fault == null) {
                return success;
            }
            if (retries == FILE_CHECK_RETRIES) {
                return success.as(Cause.MISSING_OUTPUT, fault);
            }
            if (stopSignal != 0) {
                return success.as(Cause.STOPPED, ExitReason.STOPPED);
            }
            Threads.pause(POLL_INTERVAL);
        }
    }

    /** Adds the job's last lines of output, and recognises exit 127 that is due to CRLF in a {@code #!} line. */
    private Outcome withDiagnostics(Outcome failure, Launch launch, JobFiles files) {
        Outcome outcome = failure.withTails(files.stderrTail(), files.stdoutTail());
        boolean notFound = failure.cause() == Cause.EXIT
                && Integer.valueOf(StartFailure.NOT_FOUND).equals(failure.exit());
        Optional<String> lineEnd =
                notFound ? StartDiagnosis.ofLineEnd(launch.invocation().argv().get(0)) : Optional.empty();
        return lineEnd.isPresent() ? outcome.as(Cause.CANNOT_START, lineEnd.get()) : outcome;
    }
}
