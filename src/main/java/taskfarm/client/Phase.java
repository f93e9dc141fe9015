package taskfarm.client;

/** Where a run as a whole stands. Only {@link PhaseDetector} decides this. */
public enum Phase {
    /** Its batch job waits to start, for the first time or again. */
    QUEUED,
    /** It has been launched, or its batch job has started, and its master has yet to take the lease. */
    STARTING,
    /** A master holds the lease. */
    LIVE,
    /** The batch system has stopped its master and its jobs for a while. */
    SUSPENDED,
    /** Its master is gone, and its batch job is not. */
    ENDING,
    /** Its master ended in order, or it never had one. */
    ENDED,
    /** Its master is gone without a last record. */
    DEAD;

    /** Whether a master holds the lease, so that jobs may be running and requests will be heard. */
    public boolean hasMaster() {
        return this == LIVE || this == SUSPENDED;
    }

    /** Whether nothing more will happen unless the user acts. */
    public boolean isOver() {
        return this == ENDED || this == DEAD;
    }
}
