package taskfarm.process;

import java.io.ByteArrayOutputStream;
import java.util.Objects;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.PackedLog;
import taskfarm.os.ExitStatus;

/** Collects one attempt's output on its worker's thread, and stores it in the agent's {@link LogPack}. */
final class PackedOutput {
    private static final int CHUNK_BYTES = 128 * 1024;

    /** Output waits for the next multiple of this time, so that a host's talkative jobs share one write. */
    private static final long PERIOD_NANOS = 1_000_000_000;

    final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    final ByteArrayOutputStream stderr = new ByteArrayOutputStream();

    private final LogPack pack;
    private final Launch launch;
    private final FileWait wait;
    private long lastChunk;
    private boolean waits;
    private long due;
    private int errno;

    PackedOutput(LogPack pack, Launch launch, FileWait wait) {
        this.pack = pack;
        this.launch = launch;
        this.wait = wait;
    }

    /** Stores what has waited long enough or fills a chunk. Returns the nanoseconds until it must be called again. */
    long storeIfDue() {
        if (size() == 0) {
            return Long.MAX_VALUE;
        }
        long now = System.nanoTime();
        due = waits ? due : now - Math.floorMod(now, PERIOD_NANOS) + PERIOD_NANOS;
        waits = size() < CHUNK_BYTES && now - due < 0;
        if (waits) {
            return due - now;
        }
        wait.whileRunning(JobFiles.LOG);
        store();
        wait.end();
        return Long.MAX_VALUE;
    }

    boolean hasFailed() {
        return errno != 0;
    }

    /** Stores the rest, and returns the outcome with the log's place; a failure where any of the output is lost. */
    Outcome finish(Outcome outcome) {
        wait.afterEnd(JobFiles.LOG, outcome);
        store();
        wait.end();
        Outcome logged = outcome.loggedIn(new PackedLog(pack.number(), lastChunk));
        // A job that was stopped runs again from its start, unless it has saved a checkpoint.
        boolean startsAfresh =
                outcome.cause() == Cause.STOPPED && !Objects.equals(outcome.exit(), ExitStatus.OUT_OF_TIME);
        return errno == 0 || startsAfresh
                ? logged
                : logged.as(
                        Cause.MISSING_OUTPUT,
                        "its output could not be stored in the run folder: " + Libc.strerror(errno)
                                + "; check the space and the quota there");
    }

    private int size() {
        return stdout.size() + stderr.size();
    }

    private void store() {
        if (size() > 0 && errno == 0) {
            LogPack.Added added = pack.add(launch, lastChunk, stdout.toByteArray(), stderr.toByteArray());
            errno = pack.store(added.batch());
            lastChunk = errno == 0 ? added.lastChunk() : lastChunk;
        }
        stdout.reset();
        stderr.reset();
    }
}
