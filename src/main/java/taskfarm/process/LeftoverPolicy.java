package taskfarm.process;

import java.time.Duration;
import java.util.List;
import taskfarm.os.ProcessStatus;

/**
 * Decides whether to wait for or kill the processes that a job leaves behind when it exits with 0. A script may have
 * started its real work with {@code &}, and killing that would be a false success; but waiting for a monitor or an X
 * server would never end. So they count as work while they use over a fifth of a core, averaged over each grace period.
 *
 * <p>Times are in nanoseconds since the attempt's start.
 */
final class LeftoverPolicy {
    /** CPU time is counted in ticks of 10 ms, so a shorter window is too coarse. */
    private static final long SHORTEST_WINDOW = Duration.ofMillis(500).toNanos();

    /** A shorter window is enough for processes that have not run at all. */
    private static final long IDLE_WINDOW = Duration.ofMillis(50).toNanos();

    private static final int FIFTH = 5;

    enum Verdict {
        WAIT,
        KILL,
        TIME_OUT
    }

    private final long grace;
    private final long timeout;
    private long killAt;
    private boolean overdue;
    private boolean worked;
    private long windowStart;
    private long cpuAtStart;
    private long cpuSinceStart;
    private long runnable;
    private long lastCheck;

    LeftoverPolicy(long age, long cpu, long grace, long timeout) {
        this.grace = grace;
        this.timeout = timeout;
        killAt = age + grace;
        beginWindow(age, cpu);
    }

    /** @param cpu all the CPU time that the attempt has used so far */
    Verdict check(long age, long cpu, List<ProcessStatus> alive) {
        cpuSinceStart = cpu - cpuAtStart;
        // On a crowded host, real work may get less than a fifth of a core, so time spent runnable counts too.
        runnable += alive.stream().anyMatch(ProcessStatus::isRunnable) ? age - lastCheck : 0;
        lastCheck = age;
        long length = age - windowStart;
        long shortest = cpuSinceStart <= 0 && runnable == 0 && !worked ? IDLE_WINDOW : SHORTEST_WINDOW;
        if (!overdue && age >= timeout) {
            // Only what still works after the timeout has timed out.
            overdue = true;
            worked |= isBusy();
            beginWindow(age, cpu);
        } else if (length >= (overdue ? SHORTEST_WINDOW : Math.max(grace, shortest))) {
            boolean busy = isBusy();
            worked |= busy;
            beginWindow(age, cpu);
            if (busy && overdue) {
                return Verdict.TIME_OUT;
            } else if (busy) {
                killAt = age + grace;
            } else if (age >= killAt) {
                return Verdict.KILL;
            }
        }
        return Verdict.WAIT;
    }

    /** Whether the leftovers counted as work in any window. */
    boolean worked() {
        return worked || isBusy();
    }

    private boolean isBusy() {
        long length = lastCheck - windowStart;
        return length >= SHORTEST_WINDOW && (cpuSinceStart > length / FIFTH || runnable > length - length / FIFTH);
    }

    private void beginWindow(long age, long cpu) {
        windowStart = age;
        lastCheck = age;
        cpuAtStart = cpu;
        cpuSinceStart = 0;
        runnable = 0;
    }
}
