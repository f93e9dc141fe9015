package taskfarm.journal;

import java.time.Instant;

/**
 * The latest claim on the run folder, as a host of {@code --allocations} sees it.
 *
 * @param master its number; 0 where there is none
 * @param renewed changes with each sign of life, and is never compared with a clock
 */
public record Claim(int master, Standing standing, Instant renewed) {
    /** What it means for the hosts of the submission. */
    public enum Standing {
        /** A master of the submission has it, though it may be dead. */
        HELD,
        /** That master has left the run to another, with its jobs running. */
        HANDED_OVER,
        /** No job runs, and the submission goes on. */
        VACANT,
        /** No job runs, and the submission has ended. */
        OVER,
        /** Another run has taken the folder. */
        FOREIGN
    }
}
