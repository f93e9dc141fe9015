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
    private static final Duration SOONEST_TAKEOVER = Duration.ofMillis(1500);
    private static final Duration LATEST_TAKEOVER = Duration.ofSeconds(10);
    private static final int FEWEST_PERIODS = 10;
    private static final int BEATS_IN_A_TIMEOUT = 8;

    private final long timeoutPeriods;
    private final long periodsPerBeat;
    private final AtomicInteger silentPeriods = new AtomicInteger();

    public HeartbeatMonitor(Duration hostTimeout) {
        timeoutPeriods = hostTimeout.dividedBy(period(hostTimeout));
        periodsPerBeat = betweenBeats(hostTimeout).dividedBy(period(hostTimeout));
    }

    /** A whole number of periods. Beats are kept rare, as each wakes three of the master's threads, for every host. */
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

    /** The time from an agent's last echo until its guardian kills the jobs. The agent itself would act sooner. */
    public static Duration lease(Duration hostTimeout) {
        return hostTimeout.plus(period(hostTimeout).multipliedBy(2));
    }

    /** How long after giving up a silent host the master waits, until the jobs there are surely dead and may rerun. */
    public static Duration fence(Duration hostTimeout) {
        return period(hostTimeout).multipliedBy(3).plus(MARGIN);
    }

    /**
     * Under {@code --allocations}, how long a master's claim must stand still before another takes over. A master that
     * hasn't seen for so long that it is still the latest echoes no heartbeat.
     */
    public static Duration takeover(Duration hostTimeout) {
        Duration quarter = shorter(hostTimeout.dividedBy(4), LATEST_TAKEOVER);
        return quarter.compareTo(SOONEST_TAKEOVER) < 0 ? SOONEST_TAKEOVER : quarter;
    }

    public void heard() {
        silentPeriods.set(0);
    }

    /** For how many periods more than a quarter of the timeout it has been silent; negative where it has not. */
    public long periodsPastAQuarter() {
        return silentPeriods.get() - timeoutPeriods / 4 - 1;
    }

    public boolean isBeatDue() {
        return silentPeriods.get() >= periodsPerBeat;
    }

    public boolean isHalfway() {
        return silentPeriods.get() == timeoutPeriods / 2;
    }

    /** Called once each period. */
    public boolean tickAndCheckTimeout() {
        return silentPeriods.incrementAndGet() > timeoutPeriods;
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }
}
