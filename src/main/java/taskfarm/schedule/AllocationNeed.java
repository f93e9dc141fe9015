package taskfarm.schedule;

/** What a run of {@code --allocations} would do with the allocations that are still queued. */
public enum AllocationNeed {
    /** Jobs wait that one of them could take. */
    NOW,
    /** No job could start on one now, but that may change. */
    LATER,
    /** No work is left for them. */
    NEVER
}
