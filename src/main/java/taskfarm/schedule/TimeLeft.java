package taskfarm.schedule;

import org.jspecify.annotations.Nullable;

/** Holds back the jobs that are not expected to end before their host's allocation does, but never all on a guess. */
final class TimeLeft {
    private final RunTimes times;
    private boolean startedAny;
    private long defiedUntil;

    TimeLeft(RunTimes times) {
        this.times = times;
    }

    Window on(Member member, long now) {
        if (!member.deadline.isKnown()) {
            return Window.ENDLESS;
        }
        long left = Math.max(0, member.deadline.stopAt - now);
        return new Window((long) (left / times.ratio()), times.shortMillis() <= left, true);
    }

    /** The jobs that would end before a wide job can start on this host; null where nobody knows when that is. */
    @Nullable
    Window gapBefore(Choice wide, Member member, Window window, long now) {
        long gap = Reservation.millisUntil(member, wide.room(), times.ratio(), now);
        return gap == 0 ? null : new Window(Math.min(window.mostStated(), (long) (gap / times.ratio())), false, false);
    }

    void started() {
        startedAny = true;
    }

    /** Whether jobs start against the estimates, where none that fits them is waiting. It ends with the allocation. */
    boolean isDefied(long now) {
        return now < defiedUntil;
    }

    /**
     * Called when jobs wait and nothing runs. The estimates are defied where they have let nothing start at all, or
     * where much of the allocation would be given up on the times of other jobs.
     */
    boolean defy(Fleet fleet, Backlog backlog, long now) {
        if (isDefied(now)) {
            return false;
        }
        for (Member member : fleet.open()) {
            if (member.deadline.isKnown() && now >= member.pausedUntil && isWorthATry(member, backlog, now)) {
                defiedUntil = Math.max(defiedUntil, member.deadline.stopAt);
            }
        }
        return isDefied(now);
    }

    private boolean isWorthATry(Member member, Backlog backlog, long now) {
        return startedAny
                ? member.deadline.hasAThirdLeft(now) && backlog.hasAny(member, new Window(0, true, false))
                : backlog.hasAny(member, Window.ENDLESS);
    }
}
