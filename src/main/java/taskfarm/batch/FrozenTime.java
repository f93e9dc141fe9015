package taskfarm.batch;

import java.time.Duration;
import taskfarm.os.Threads;

/** Adds up the time for which this whole process has stood still since it was first asked. It errs on the short side. */
final class FrozenTime {
    private static final Duration PULSE = Duration.ofMillis(500);
    /** A thread that has only had to wait for a CPU is never this late. */
    private static final Duration GAP = Duration.ofSeconds(2);

    private boolean watching;
    private long beatAt;
    private Duration total = Duration.ZERO;

    /** Asking is a beat too, so it doesn't matter which thread thaws first. */
    synchronized Duration soFar() {
        long now = System.nanoTime();
        if (!watching) {
            Threads.start("frozen-time", this::pulse);
            watching = true;
        } else if (now - beatAt > GAP.toNanos()) {
            total = total.plusNanos(now - beatAt).minus(PULSE);
        }
        beatAt = now;
        return total;
    }

    private void pulse() {
        while (true) {
            Threads.pause(PULSE);
            soFar();
        }
    }
}
