package taskfarm.process;

import java.time.Duration;
import java.util.List;
import taskfarm.os.ProcessStatus;

/**
 * Tells work from bystanders among the processes that a job leaves behind when it exits with 0. A script may have
 * started its real work with {@code &}, and killing that would be a false success; but waiting for a monitor or an X
 * server would never end. So they count as work while they use over a fifth of a core, averaged over each grace.
 *
 * <p>Times are nanoseconds of the attempt's age.
 */
final class Leftovers {
    /** CPU time is counted in ticks of 10 ms, so a shorter look says little. */
    private static final long SHORTEST_WINDOW = Duration.ofMillis(500).toNanos();

    /** Enough for processes that have not stirred at all. */
    private static final long GLANCE = Duration.ofMillis(50).toNanos();

    private static final int FIFTH = 5;

    /** What is to become of them. */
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
    private long lastLook;

    Leftovers(long age, long cpu, long grace, long timeout) {
        this.grace = grace;
        this.timeout = timeout;
        killAt = age + grace;
        beginWindow(age, cpu);
    }

    /** @param cpu all the CPU time that the attempt has used so far */
    Verdict look(long age, long cpu, List<ProcessStatus> alive) {
        cpuSinceStart = cpu - cpuAtStart;
        // On a crowded host work may get less than its fifth, but then it is found waiting for a core.
        runnable += alive.stream().anyMatch(ProcessStatus::isRunnable) ? age - lastLook : 0;
        lastLook = age;
        long length = age - windowStart;
        long shortest = cpuSinceStart <= 0 && runnable == 0 && !worked ? GLANCE : SHORTEST_WINDOW;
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

    /** Whether they were at any time taken for the job's work. */
    boolean worked() {
        return worked || isBusy();
    }

    private boolean isBusy() {
        long length = lastLook - windowStart;
        return length >= SHORTEST_WINDOW && (cpuSinceStart > length / FIFTH || runnable > length - length / FIFTH);
    }

    private void beginWindow(long age, long cpu) {
        windowStart = age;
        lastLook = age;
        cpuAtStart = cpu;
        cpuSinceStart = 0;
        runnable = 0;
    }
}
