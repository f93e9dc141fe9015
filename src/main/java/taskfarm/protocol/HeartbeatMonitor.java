package taskfarm.protocol;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tells when the other end has been silent for the host timeout. It counts periods rather than reading a
 * clock, so the time for which this process was itself suspended counts as one period.
 */
public final class HeartbeatMonitor {
    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(5);
    private static final Duration MARGIN = Duration.ofSeconds(1);
    private static final int FEWEST_PERIODS = 10;
    private static final int BEATS_IN_A_TIMEOUT = 8;

    private final long limit;
    private final long beforeBeat;
    private final AtomicInteger periods = new AtomicInteger();

    public HeartbeatMonitor(Duration hostTimeout) {
        limit = hostTimeout.dividedBy(period(hostTimeout));
        beforeBeat = betweenBeats(hostTimeout).dividedBy(period(hostTimeout));
    }

    /** Whole periods. Each heartbeat wakes three of the master's threads, which adds up over hundreds of hosts. */
    public static Duration betweenBeats(Duration hostTimeout) {
        Duration period = period(hostTimeout);
        return period.multipliedBy(Math.max(1, hostTimeout.dividedBy(period) / BEATS_IN_A_TIMEOUT));
    }

    public static Duration period(Duration hostTimeout) {
        return shorter(hostTimeout.dividedBy(FEWEST_PERIODS), LONGEST_PERIOD);
    }

    /** How long an agent that is cut off leaves its jobs between TERM and KILL. */
    public static Duration lastGrace(Duration hostTimeout, Duration grace) {
        return shorter(grace, period(hostTimeout));
    }

    /** From an agent's last echo until its guardian steps in: after the agent itself would have. */
    public static Duration lease(Duration hostTimeout) {
        return hostTimeout.plus(period(hostTimeout).multipliedBy(2));
    }

    /** From the master's giving up on a silent host until its jobs are surely dead there, and may run elsewhere. */
    public static Duration fence(Duration hostTimeout) {
        return period(hostTimeout).multipliedBy(3).plus(MARGIN);
    }

    public void heard() {
        periods.set(0);
    }

    public boolean isBeatDue() {
        return periods.get() >= beforeBeat;
    }

    public boolean isHalfway() {
        return periods.get() == limit / 2;
    }

    /** Called once each period. */
    public boolean tickAndCheckTimeout() {
        return periods.incrementAndGet() > limit;
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }
}
