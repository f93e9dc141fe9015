package taskfarm.batch;

import java.time.Duration;
import taskfarm.os.Threads;

/**
 * Measures how long this whole process has been stopped, as by a suspension, since the first call. A thread wakes at
 * regular intervals, and a long gap between two ticks counts as a stop. The result errs on the short side.
 */
final class FrozenTime {
    private static final Duration TICK = Duration.ofMillis(500);
    /** A thread that has only had to wait for a CPU is never this late. */
    private static final Duration SHORTEST_FREEZE = Duration.ofSeconds(2);

    private boolean ticking;
    private long lastTick;
    private Duration total = Duration.ZERO;

    /** Each call is also a tick, so it doesn't matter which thread runs first after the process has been resumed. */
    synchronized Duration soFar() {
        long now = System.nanoTime();
        if (!ticking) {
            Threads.start("frozen-time", this::tickForever);
            ticking = true;
        } else if (now - lastTick > SHORTEST_FREEZE.toNanos()) {
            total = total.plusNanos(now - lastTick).minus(TICK);
        }
        lastTick = now;
        return total;
    }

    private void tickForever() {
        while (true) {
            Threads.pause(TICK);
            soFar();
        }
    }
}
