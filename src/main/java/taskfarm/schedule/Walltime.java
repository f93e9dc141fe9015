package taskfarm.schedule;

/** Closes each host, and stops its attempts, in time before its allocation ends. */
final class Walltime {
    private final Fleet fleet;
    private final Dispatcher dispatcher;
    private long nextDue = Deadline.NEVER;
    private long handledUntil = Long.MIN_VALUE;

    Walltime(Fleet fleet, Dispatcher dispatcher) {
        this.fleet = fleet;
        this.dispatcher = dispatcher;
    }

    void watch(Member member) {
        nextDue = Math.min(nextDue, member.deadline.stopAt);
    }

    long nextDue() {
        return nextDue;
    }

    void reconsider() {
        nextDue = 0;
    }

    /** Returns whether a deadline has passed. */
    boolean update(long now) {
        if (now < nextDue) {
            return false;
        }
        nextDue = Deadline.NEVER;
        for (Member member : fleet.up()) {
            Deadline deadline = member.deadline;
            if (now < deadline.stopAt) {
                watch(member);
                continue;
            }
            member.doomed = true;
            fleet.close(member, now);
            dispatcher.stop(member);
            if (now < deadline.killAt) {
                nextDue = Math.min(nextDue, deadline.killAt);
            } else if (deadline.killAt > handledUntil) {
                dispatcher.kill(member);
            }
        }
        handledUntil = now;
        return true;
    }
}
