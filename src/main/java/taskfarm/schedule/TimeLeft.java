package taskfarm.schedule;

import org.jspecify.annotations.Nullable;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.state.RunTimes;

/** Holds back the jobs that are not expected to end before their host's allocation does, but never all on a guess. */
final class TimeLeft {
    private final RunTimes times;
    private boolean startedAny;
    private long overriddenUntil;

    TimeLeft(RunTimes times) {
        this.times = times;
    }

    TimeWindow on(HostState host, long now) {
        if (!host.deadline.isKnown()) {
            return TimeWindow.ENDLESS;
        }
        long left = Math.max(0, host.deadline.stopAt - now);
        return new TimeWindow((long) (left / times.ratio()), times.shortMillis() <= left, true);
    }

    /** The jobs that would end before a wide job can start on this host; null where nobody knows when that is. */
    @Nullable
    TimeWindow gapBefore(Candidate wide, HostState host, TimeWindow window, long now) {
        long gap = Reservation.millisUntil(host, wide.resources(), times.ratio(), now);
        return gap == 0
                ? null
                : new TimeWindow(Math.min(window.mostStated(), (long) (gap / times.ratio())), false, false);
    }

    void started() {
        startedAny = true;
    }

    /** Whether jobs start against the estimates, where none that fits them is waiting. It ends with the allocation. */
    boolean areEstimatesOverridden(long now) {
        return now < overriddenUntil;
    }

    /**
     * Called when jobs wait and nothing runs. The estimates are defied where they have let nothing start at all, or
     * where much of the allocation would be given up on the times of other jobs.
     */
    boolean overrideEstimates(HostPool pool, Backlog backlog, long now) {
        if (areEstimatesOverridden(now)) {
            return false;
        }
        for (HostState host : pool.open()) {
            if (host.deadline.isKnown() && now >= host.pausedUntil && isWorthATry(host, backlog, now)) {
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
     * @param mostStated the longest {@code time=} that does, in milliseconds
     * @param endsAllocation false for a gap that a wide job waits behind, which binds jobs with a checkpoint too
     */
    record TimeWindow(long mostStated, boolean admitsUnstated, boolean endsAllocation) {
        static final TimeWindow ENDLESS = new TimeWindow(Long.MAX_VALUE, true, true);

        boolean admits(long stated) {
            return stated == 0 ? admitsUnstated : stated <= mostStated;
        }
    }
}
