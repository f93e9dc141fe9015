package taskfarm.state;

import taskfarm.job.Event;

/**
 * Where a job stands with its latest attempt. {@link Transition} is the one table of the changes between stages.
 *
 * <pre>
 * Ready --> Running --> (Stopping) --> Ended --> Settled
 *   ^                       |            |          |
 *   +-- retry, interrupt ---+- withdraw -+- reopen -+
 * </pre>
 *
 * A stage is a type and not an enum constant, so that one can carry data: the prerequisites that a job waits for, or
 * the host in whose queue it stands. The stages without data are shared, as a run may have ten million jobs.
 */
public sealed interface Stage {
    /**
     * It waits for a worker.
     *
     * @param interrupted whether its last attempt was stopped, lost or withdrawn
     */
    record Ready(boolean interrupted) implements Stage {}

    record Running() implements Stage {}

    /**
     * Its attempt has been told to stop. The journal records this stage only where its result will not count, which a
     * later master must know.
     */
    record Stopping(boolean cancelled) implements Stage {}

    /**
     * It has a result that can still be withdrawn. A batch system's TERM often reaches a job before the farm, and what
     * the job then exits with is neither a failure nor a success.
     */
    record Ended() implements Stage {
        public static final long LONGEST_MILLIS = Event.Revoked.WINDOW_MILLIS;

        private static final long SHORTEST_MILLIS = 250;

        /** How long to wait for that signal after the success of a job that ran for {@code ranMillis}. */
        public static long usualMillis(long ranMillis) {
            return Math.min(LONGEST_MILLIS, Math.max(SHORTEST_MILLIS, ranMillis));
        }
    }

    /** Its result stands, and may be acted on. */
    record Settled() implements Stage {}
}
