package taskfarm.api;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.LaunchedRun;

/**
 * Runs the calls of one map or submit to their end. That takes one run of the farm, unless a whole job is killed, as
 * for exceeding its memory. The call that was running then fails, and the rest of its stack get another run.
 */
final class CallDriver {
    private static final Duration LOCAL_POLL_INTERVAL = Duration.ofMillis(10);
    private static final Duration SLOW_POLL_INTERVAL = Duration.ofMillis(200);

    private final FarmSettings settings;
    private final FarmWorkspace farmWorkspace;
    private final CallGroup<?> calls;
    private final long start = System.nanoTime();
    private @Nullable Duration waitForWorker;
    private int workersTaken;

    CallDriver(
            FarmSettings settings, FarmWorkspace farmWorkspace, CallGroup<?> calls, @Nullable Duration waitForWorker) {
        this.settings = settings;
        this.farmWorkspace = farmWorkspace;
        this.calls = calls;
        this.waitForWorker = waitForWorker;
    }

    void run() {
        try {
            while (!calls.areDone() && !(calls.stopsAtError && calls.anyFailed())) {
                if (!settings.isLocal()) {
                    runOnce(settings.workers());
                } else if (takeWorkers()) {
                    runOnce(workersTaken);
                }
            }
        } catch (UserError | FarmError e) {
            calls.failRest(new IOException(Raw.toText(String.valueOf(e.getMessage()))));
        } catch (IOException | TimeoutException e) {
            calls.failRest(e);
        } catch (InterruptedException | RuntimeException | Error e) {
            calls.failRest(new IOException("the farm failed: " + e, e));
        } finally {
            releaseWorkers();
        }
    }

    /** Waits for one of this host's workers, and takes as many more as are free and of use. False if cancelled. */
    private boolean takeWorkers() throws InterruptedException, TimeoutException {
        while (!farmWorkspace.freeWorkers.tryAcquire(SLOW_POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
            if (calls.areDone()) {
                return false;
            }
            if (isOverdue()) {
                throw noWorker();
            }
        }
        waitForWorker = null;
        int useful = settings.stacks(calls.unfinished().size());
        workersTaken = 1;
        while (workersTaken < useful && farmWorkspace.freeWorkers.tryAcquire()) {
            workersTaken++;
        }
        return true;
    }

    private void releaseWorkers() {
        farmWorkspace.freeWorkers.release(workersTaken);
        workersTaken = 0;
    }

    private void runOnce(int workers) throws IOException, TimeoutException {
        long began = System.nanoTime();
        try (RunWorkspace runWorkspace = farmWorkspace.newRunWorkspace()) {
            StackedCalls stacked = new StackedCalls(settings, calls, runWorkspace.folder(), workers);
            LaunchedRun run = runWorkspace.start(stacked.write(), stacked.options());
            OptionalInt status;
            try {
                status = await(run);
                // The workers are released before any outcome is published, so that the caller's next call finds them
                // free.
                releaseWorkers();
                if (status.isEmpty()) {
                    return;
                }
                // A stack that was interrupted has the results of the calls before that.
                run.fetchAll();
            } catch (UserError | FarmError outOfReach) {
                runWorkspace.keepRemote();
                throw outOfReach;
            }
            ResultCollector results = new ResultCollector(settings.messages(), calls, run.view());
            for (StackedCalls.Stack stack : stacked.byRunningJob()) {
                results.read(stack);
            }
            results.warnOfOverhead(Duration.ofNanos(System.nanoTime() - began), workers);
            results.completeCalls(() -> "the run ended with status " + status.getAsInt() + ": " + lastLines(run));
        }
    }

    /** Empty where the calls were cancelled. However it returns, the run is over. */
    private OptionalInt await(LaunchedRun run) throws TimeoutException {
        OptionalInt status = OptionalInt.empty();
        try {
            status = run.poll();
            while (status.isEmpty() && !calls.areDone()) {
                if (isOverdue()) {
                    requireBegun(run);
                }
                Threads.pause(settings.isLocal() ? LOCAL_POLL_INTERVAL : SLOW_POLL_INTERVAL);
                status = run.poll();
            }
            return status;
        } finally {
            if (status.isEmpty()) {
                cancel(run);
            }
        }
    }

    /** The run's last lines without the advice on resuming, which would mislead: its files are about to be removed. */
    private static String lastLines(LaunchedRun run) {
        return Raw.toText(
                run.lines().stream().filter(line -> !line.contains("--resume")).collect(joining("\n")));
    }

    private void cancel(LaunchedRun run) {
        try {
            run.cancel();
        } catch (UserError | FarmError e) {
            settings.messages().warn("a run may still be going: " + Raw.toText(String.valueOf(e.getMessage())));
        }
    }

    private void requireBegun(LaunchedRun run) throws TimeoutException {
        if (!run.hasBegun()) {
            throw noWorker();
        }
        waitForWorker = null;
    }

    private boolean isOverdue() {
        return waitForWorker != null
                && Duration.ofNanos(System.nanoTime() - start).compareTo(waitForWorker) > 0;
    }

    private TimeoutException noWorker() {
        return new TimeoutException("no worker was free after "
                + Units.duration(Duration.ofNanos(System.nanoTime() - start)) + ", so the call was withdrawn");
    }
}
