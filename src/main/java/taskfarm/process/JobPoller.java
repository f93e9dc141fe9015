package taskfarm.process;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;

/** Lets a worker sleep in one {@code poll} until its job ends or writes to a pipe, or another thread wakes it. */
final class JobPoller implements AutoCloseable {
    private static final int POLLIN = 1;
    private static final int P_PID = 1;
    private static final int WEXITED = 4;
    private static final int WNOWAIT = 0x1000000;
    private static final int NO_MORE = 0;

    // The offsets of four struct pollfd. The pipes are last, so a poll that sees the exit also sees the job's last
    // output.
    private static final int EXIT = 0;
    private static final int WAKE = 8;
    private static final int STDERR = 16;
    private static final int STDOUT = 24;
    private static final int SCRATCH = 32;

    private final boolean triesPidfd = SystemFeature.PIDFD.allowed();
    private final NativeBlock polled;
    private int event;
    private int pidfd = -1;
    private boolean sawExit;
    private boolean sawStderr;
    private boolean sawStdout;
    private boolean watchedStderr;
    private @Nullable BlockingQueue<Integer> awaited;

    JobPoller(int stderr) throws StartFailure {
        event = Libc.eventfd(0, Libc.O_CLOEXEC | Libc.O_NONBLOCK);
        if (event < 0) {
            throw StartFailure.of("cannot make an event descriptor", Libc.errno(), "use fewer workers");
        }
        polled = new NativeBlock(SCRATCH + Long.BYTES);
        polled.bytes()
                .putInt(EXIT, -1)
                .putInt(WAKE, event)
                .putInt(STDERR, stderr)
                .putInt(STDOUT, -1);
        resetEvents();
    }

    /** @param stdout the pipe to watch for it; negative where it goes to a file */
    void watch(int pid, int stdout) {
        polled.bytes().putInt(STDOUT, stdout);
        closePidfd();
        sawExit = false;
        sawStderr = false;
        sawStdout = false;
        pidfd = triesPidfd ? (int) Libc.syscall(Libc.SYS_PIDFD_OPEN, pid, 0, 0, 0) : -1;
        polled.bytes().putInt(EXIT, pidfd);
        if (pidfd < 0) {
            waiter().add(pid);
        }
    }

    /** The pidfd is closed only after the next job has started, so that closing it doesn't delay that job. */
    void unwatch() {
        polled.bytes().putInt(EXIT, -1);
    }

    /**
     * Sleeps for at most this long, and says whether there is cause to look at the job.
     *
     * @param wantsStderr false to leave the job's stderr in its pipe
     */
    boolean sleep(long nanos, boolean wantsStderr) {
        polled.bytes().putInt(STDERR + 4, wantsStderr ? POLLIN : 0);
        int millis = (int) Math.min(Integer.MAX_VALUE, Math.max(0, nanos) / 1_000_000 + (nanos > 0 ? 1 : 0));
        if (Libc.poll(polled.address(), 4, millis) < 0) {
            resetEvents();
        }
        watchedStderr = wantsStderr;
        sawExit = isReady(EXIT);
        sawStderr = isReady(STDERR);
        sawStdout = isReady(STDOUT);
        boolean woken = isReady(WAKE);
        if (woken) {
            Libc.read(event, polled.address() + SCRATCH, Long.BYTES);
        }
        return sawExit || woken;
    }

    boolean sawStdout() {
        return sawStdout;
    }

    boolean sawStderr() {
        return sawStderr;
    }

    /** Whether the last sleep saw the exit itself, and so everything that the process wrote before it. */
    boolean sawExit() {
        return sawExit && watchedStderr;
    }

    synchronized void wake() {
        if (event >= 0) {
            Libc.eventfdWrite(event, 1);
        }
    }

    @Override
    public synchronized void close() {
        closePidfd();
        Libc.close(event);
        event = -1;
        polled.close();
        abandon();
    }

    /** Drops the waiter thread, which an unkillable process would block for ever. */
    void abandon() {
        if (awaited != null) {
            awaited.add(NO_MORE);
            awaited = null;
        }
    }

    private void closePidfd() {
        if (pidfd >= 0) {
            Libc.close(pidfd);
            pidfd = -1;
        }
    }

    /** Asks for input on each descriptor, and clears the answers, which a failed {@code poll} leaves as they were. */
    private void resetEvents() {
        for (int entry = EXIT; entry < SCRATCH; entry += 8) {
            polled.bytes().putInt(entry + 4, POLLIN);
        }
    }

    private boolean isReady(int entry) {
        return polled.bytes().getShort(entry + 6) != 0;
    }

    /** Without a pidfd, a thread waits for the exit and leaves the reaping to the worker. */
    private BlockingQueue<Integer> waiter() {
        if (awaited == null) {
            BlockingQueue<Integer> pids = new LinkedBlockingQueue<>();
            Threads.start("waiter", () -> announceExits(pids));
            awaited = pids;
        }
        return awaited;
    }

    private void announceExits(BlockingQueue<Integer> pids) {
        TimeSlice.shorten();
        try (NativeBlock information = new NativeBlock(128)) {
            for (int pid = pids.take(); pid != NO_MORE; pid = pids.take()) {
                int result;
                do {
                    result = Libc.waitid(P_PID, pid, information.address(), WEXITED | WNOWAIT);
                } while (result != 0 && Libc.errno() == Libc.EINTR);
                wake();
            }
        } catch (InterruptedException ending) {
            Thread.currentThread().interrupt();
        }
    }
}
