package taskfarm.schedule;

import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.RunTimes;

/**
 * Holds back jobs that are not expected to end before their host's allocation does. Run times are only estimates, so
 * they are overridden where they would leave the allocation unused.
 */
final class WalltimeFilter {
    private final RunTimes times;
    private boolean startedAny;
    private long overriddenUntil;

    WalltimeFilter(RunTimes times) {
        this.times = times;
    }

    TimeWindow on(HostState host, long now) {
        if (!host.deadline.isKnown()) {
            return TimeWindow.ENDLESS;
        }
        long left = Math.max(0, host.deadline.stopAt - now);
        return new TimeWindow((long) (left / times.ratio()), times.shortMillis() <= left, true);
    }

    /** The window for backfill before a wide job can start on this host; null where that time is unknown. */
    @Nullable
    TimeWindow gapBefore(Candidate wide, HostState host, TimeWindow window, long now) {
        long gap = Reservation.millisUntil(host, wide.resources(), times.ratio(), now);
        return gap == 0
                ? null
                : new TimeWindow(Math.min(window.maxStatedMillis(), (long) (gap / times.ratio())), false, false);
    }

    void started() {
        startedAny = true;
    }

    /** Whether a job may start against the estimates when none fits them. This lasts until the allocation ends. */
    boolean areEstimatesOverridden(long now) {
        return now < overriddenUntil;
    }

    /**
     * Called when jobs wait and nothing runs; returns whether the override begins now. It does if no job has started at
     * all, or if a third of the allocation is left and jobs without {@code time=} are held back only by the run times
     * of other jobs.
     */
    boolean overrideEstimates(HostPool pool, Backlog backlog, long now) {
        if (areEstimatesOverridden(now)) {
            return false;
        }
        for (HostState host : pool.open()) {
            if (host.deadline.isKnown() && now >= host.pausedUntil && !host.isAway && isWorthATry(host, backlog, now)) {
                overriddenUntil = Math.max(overriddenUntil, host.deadline.stopAt);
            }
        }
        return areEstimatesOverridden(now);
    }

    private boolean isWorthATry(HostState host, Backlog backlog, long now) {
        return startedAny
                ? host.deadline.hasAThirdLeft(now) && backlog.hasAny(host, new TimeWindow(0, true, false))
                : backlog.hasAny(host, TimeWindow.ENDLESS);
    }

    /**
     * Which jobs are expected to end in the time at hand.
     *
     * @param maxStatedMillis the longest {@code time=} that fits, in milliseconds
     * @param admitsUnstated whether jobs without {@code time=} fit
     * @param endsAllocation false for a backfill window, which even a {@code checkpoint=} job must fit into
     */
    record TimeWindow(long maxStatedMillis, boolean admitsUnstated, boolean endsAllocation) {
        static final TimeWindow ENDLESS = new TimeWindow(Long.MAX_VALUE, true, true);

        boolean admits(long stated) {
            return stated == 0 ? admitsUnstated : stated <= maxStatedMillis;
        }
    }
}
