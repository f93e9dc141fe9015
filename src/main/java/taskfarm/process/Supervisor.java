package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import taskfarm.os.FarmError;
import taskfarm.os.StderrSink;

/** Answers for all the jobs of one agent. Several may live in one JVM, and leave each other's jobs alone. */
public final class Supervisor implements JobProcesses {
    private static final long SMALLEST_ID = 10_000_000_000L;
    private static final long IDS = 80_000_000_000L;

    private final long id;
    private final List<String> environment;
    private final Duration grace;
    private final StderrSink stderr;
    private final Guardian guardian;
    private final Orphans orphans;
    private final Sampler sampler;
    private final OomKiller oomKiller = new OomKiller(new ControlGroups(""));
    private final Queue<WorkerSlot> runners = new LinkedBlockingQueue<>();
    private final Watchdog watchdog = new Watchdog(runners);
    private final AtomicInteger heldShifts = new AtomicInteger();
    private boolean closed;

    private Supervisor(List<String> environment, Duration grace, StderrSink stderr, String successor) {
        this.id = SMALLEST_ID + Math.floorMod(ThreadLocalRandom.current().nextLong() + Libc.getpid(), IDS);
        this.environment = List.copyOf(environment);
        this.grace = grace;
        this.stderr = stderr;
        this.guardian = new Guardian(id, successor);
        this.orphans = new Orphans(id);
        this.sampler = new Sampler(orphans, guardian);
    }

    /** The real {@link JobProcesses.Factory}. */
    public static Supervisor start(List<String> environment, Duration grace, StderrSink stderr, String successor) {
        try {
            // Where the launch left SIGCHLD ignored, the kernel would throw away every exit status.
            Libc.signal(Libc.SIGCHLD, 0);
        } catch (LinkageError unloadable) {
            throw new FarmError(
                    "cannot load JNA's native library (" + unloadable
                            + "); set -Djna.tmpdir to a folder where programs may run",
                    unloadable);
        }
        return new Supervisor(environment, grace, stderr, successor);
    }

    /** The successor file of each supervisor on this host whose jobs may still be running. */
    public static List<String> watchedSuccessors() {
        return Guardian.watchedSuccessors();
    }

    /** Loads JNA and binds the C library, which is the slow part of {@link #start}. */
    public static void preload() {
        Libc.getpid();
        new FileActions().close();
    }

    @Override
    public synchronized WorkerSlot newSlot() {
        WorkerSlot runner = new WorkerSlot(this);
        runners.add(runner);
        if (closed) {
            runner.close();
        }
        return runner;
    }

    @Override
    public void renewLease(Duration lease) {
        guardian.renew(lease);
    }

    @Override
    public boolean leaseExpired() {
        return guardian.leaseExpired();
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        watchdog.close();
        boolean anyRunning = false;
        for (WorkerSlot runner : runners) {
            runner.close();
            anyRunning |= runner.isRunning();
        }
        sampler.close();
        guardian.release(anyRunning);
        orphans.reapUnclaimed();
        orphans.close();
    }

    long id() {
        return id;
    }

    /** One for each worker, and those that were given up and still have their descriptors. */
    int shifts() {
        return runners.size() + heldShifts.get();
    }

    void countHeldShifts(int change) {
        heldShifts.addAndGet(change);
    }

    List<String> environment() {
        return environment;
    }

    Duration grace() {
        return grace;
    }

    StderrSink stderr() {
        return stderr;
    }

    Orphans orphans() {
        return orphans;
    }

    OomKiller oomKiller() {
        return oomKiller;
    }

    Watchdog watchdog() {
        return watchdog;
    }

    Sampler sampler() {
        return sampler;
    }
}
