package taskfarm.schedule;

import taskfarm.job.Event;

/**
 * How a host belongs to the run.
 *
 * @param allocation the id of its batch job; empty outside any
 * @param fromStart whether it has been the run's since its master began, and was not lent later
 * @param canBeReleased whether the master can give it back to the batch system
 * @param mark as in {@link Event.Joined}, like the position
 */
public record Membership(String allocation, boolean fromStart, boolean canBeReleased, long mark, int position) {
    public Membership(String allocation, boolean fromStart, boolean canBeReleased) {
        this(allocation, fromStart, canBeReleased, 0, 0);
    }

    static Membership of(Event.Joined joined) {
        return new Membership(joined.allocation(), false, false, joined.mark(), joined.position());
    }

    /** Equal for the hosts that one MPI job may span. A host that was lent outside any allocation stands alone. */
    String group(int hostId) {
        return allocation.isEmpty() && !fromStart ? "host " + hostId : allocation;
    }
}
