package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import taskfarm.os.FarmError;
import taskfarm.os.StderrSink;
import taskfarm.os.Threads;

/** Owns the processes of all of one agent's jobs. Several may live in one JVM, and leave each other's jobs alone. */
public final class Supervisor implements JobProcesses {
    private static final long SMALLEST_ID = 10_000_000_000L;
    private static final long IDS = 80_000_000_000L;

    private final long id;
    private final List<String> environment;
    private final Duration grace;
    private final StderrSink stderr;
    private final Scratch scratch;
    private final Guardian guardian;
    private final Orphans orphans;
    private final MemorySampler sampler;
    private final OomKiller oomKiller = new OomKiller(new ControlGroups(""));
    private final Queue<WorkerSlot> slots = new LinkedBlockingQueue<>();
    private final Watchdog watchdog = new Watchdog(slots);
    private final AtomicInteger abandonedRunners = new AtomicInteger();
    private boolean closed;

    private Supervisor(long id, List<String> environment, Duration grace, StderrSink stderr, String successor) {
        this.id = id;
        this.environment = List.copyOf(environment);
        this.grace = grace;
        this.stderr = stderr;
        this.scratch = new Scratch(environment);
        this.guardian = new Guardian(id, successor, scratch.root());
        this.orphans = new Orphans(id);
        this.sampler = new MemorySampler(orphans, guardian);
    }

    /** A mark that no other farm is likely to have, and to which a master may add the number of each of its agents. */
    public static long drawMark() {
        return SMALLEST_ID + Math.floorMod(ThreadLocalRandom.current().nextLong() + System.nanoTime(), IDS);
    }

    /** The real {@link JobProcesses.Factory}. */
    public static Supervisor start(
            long mark, List<String> environment, Duration grace, StderrSink stderr, String successor) {
        try {
            // Where the launch left SIGCHLD ignored, the kernel would throw away every exit status.
            Libc.signal(Libc.SIGCHLD, 0);
        } catch (LinkageError unloadable) {
            throw new FarmError(
                    "cannot load JNA's native library (" + unloadable
                            + "); set -Djna.tmpdir to a folder where programs may run",
                    unloadable);
        }
        return new Supervisor(mark, environment, grace, stderr, successor);
    }

    /** The claim file of the next master, for each supervisor on this host whose jobs may still be running. */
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
        WorkerSlot slot = new WorkerSlot(this);
        slots.add(slot);
        if (closed) {
            slot.close();
        }
        return slot;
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
        for (WorkerSlot slot : slots) {
            slot.close();
            anyRunning |= slot.isRunning();
        }
        sampler.close();
        guardian.release(anyRunning);
        orphans.reapUnclaimed();
        orphans.close();
        scratch.close();
    }

    long id() {
        return id;
    }

    /** One runner for each worker, plus the abandoned ones, which still hold their descriptors. */
    int runnerCount() {
        return slots.size() + abandonedRunners.get();
    }

    void countAbandonedRunners(int change) {
        abandonedRunners.addAndGet(change);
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

    Scratch scratch() {
        return scratch;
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

    MemorySampler sampler() {
        return sampler;
    }

    /**
     * The thread that looks for workers that are stuck on a file past a timeout or a stop. It starts with the first job
     * that has a timeout, or the first stop. The sampler can't do this, as reading the {@code /proc} files of a process
     * that hangs on a file server can block too.
     */
    static final class Watchdog {
        static final Duration TICK = Duration.ofMillis(500);

        private final Iterable<WorkerSlot> slots;
        private volatile boolean started;
        private volatile boolean closed;

        Watchdog(Iterable<WorkerSlot> slots) {
            this.slots = slots;
        }

        void start() {
            if (!started) {
                startOnce();
            }
        }

        void close() {
            closed = true;
        }

        private synchronized void startOnce() {
            if (!started && !closed) {
                Threads.start("watchdog", this::watch);
                started = true;
            }
        }

        private void watch() {
            while (!closed) {
                for (WorkerSlot slot : slots) {
                    slot.replaceIfStuck();
                }
                Threads.pause(TICK);
            }
        }
    }
}
