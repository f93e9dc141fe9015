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

    void watch(Grant grant) {
        nextDue = Math.min(nextDue, grant.deadline.stopAt);
    }

    /** Returns whether a deadline has passed. */
    boolean update(long now) {
        if (now < nextDue) {
            return false;
        }
        nextDue = Deadline.NEVER;
        for (Grant grant : fleet.all()) {
            Deadline deadline = grant.deadline;
            if (now < deadline.stopAt) {
                watch(grant);
                continue;
            }
            grant.doomed = true;
            fleet.close(grant, now);
            dispatcher.stop(grant);
            if (now < deadline.killAt) {
                nextDue = Math.min(nextDue, deadline.killAt);
            } else if (deadline.killAt > handledUntil) {
                dispatcher.kill(grant);
            }
        }
        handledUntil = now;
        return true;
    }
}
