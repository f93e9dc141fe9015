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
 * Sees the calls of one map or submit through. That takes one run, unless a whole job is killed, as for its memory: the
 * call that it was at then fails, and the rest of its stack get another run.
 */
final class Driver {
    private static final Duration LOOK_HERE = Duration.ofMillis(10);
    private static final Duration LOOK_SELDOM = Duration.ofMillis(200);

    private final Settings settings;
    private final Site site;
    private final Calls<?> calls;
    private final long start = System.nanoTime();
    private @Nullable Duration waitForWorker;
    private int taken;

    Driver(Settings settings, Site site, Calls<?> calls, @Nullable Duration waitForWorker) {
        this.settings = settings;
        this.site = site;
        this.calls = calls;
        this.waitForWorker = waitForWorker;
    }

    void run() {
        try {
            while (!calls.areDone() && !(calls.stopsAtError && calls.anyFailed())) {
                if (!settings.isLocal()) {
                    runRound(settings.workers());
                } else if (takeWorkers()) {
                    runRound(taken);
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
        while (!site.freeWorkers.tryAcquire(LOOK_SELDOM.toMillis(), TimeUnit.MILLISECONDS)) {
            if (calls.areDone()) {
                return false;
            }
            if (isOverdue()) {
                throw noWorker();
            }
        }
        waitForWorker = null;
        int useful = settings.stacks(calls.left().size());
        taken = 1;
        while (taken < useful && site.freeWorkers.tryAcquire()) {
            taken++;
        }
        return true;
    }

    private void releaseWorkers() {
        site.freeWorkers.release(taken);
        taken = 0;
    }

    private void runRound(int workers) throws IOException, TimeoutException {
        long began = System.nanoTime();
        try (Place place = site.newPlace()) {
            Round round = new Round(settings, calls, place.folder(), workers);
            LaunchedRun run = place.start(round.write(), round.options());
            OptionalInt status;
            try {
                status = await(run);
                // Before any outcome is known, so that the caller's next call finds them free.
                releaseWorkers();
                if (status.isEmpty()) {
                    return;
                }
                // A stack that was interrupted has the results of the calls before that.
                run.fetchAll();
            } catch (UserError | FarmError outOfReach) {
                place.keepRemote();
                throw outOfReach;
            }
            Outcomes outcomes = new Outcomes(settings.messages(), calls, run.view());
            for (Round.Stack stack : round.asRun()) {
                outcomes.read(stack);
            }
            outcomes.weigh(Duration.ofNanos(System.nanoTime() - began), workers);
            outcomes.settle(() -> "the run ended with status " + status.getAsInt() + ": " + lastWords(run));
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
                Threads.pause(settings.isLocal() ? LOOK_HERE : LOOK_SELDOM);
                status = run.poll();
            }
            return status;
        } finally {
            if (status.isEmpty()) {
                cancel(run);
            }
        }
    }

    /** Its files are about to go, so advice on resuming would mislead. */
    private static String lastWords(LaunchedRun run) {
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
