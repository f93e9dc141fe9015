package taskfarm.schedule;

import java.time.Duration;
import java.util.Map;

/**
 * The options of a run that bear on decisions.
 *
 * @param maxFailures under {@link OnFailure#DRAIN}, how many failed jobs stop further jobs from starting
 * @param coresPerWorker more than 1 under SLURM's {@code --cpus-per-task}
 * @param limits how many jobs of a {@code name=} may run at once
 * @param allocation under {@code --allocations}, the position of the master's batch job in its submission; else 0
 */
public record Policy(
        OnFailure onFailure,
        int maxFailures,
        int retries,
        Duration grace,
        boolean stay,
        boolean sameBuild,
        boolean pin,
        int coresPerWorker,
        Map<String, Integer> limits,
        boolean releaseIdle,
        int allocation) {
    /** Whether jobs outlive their master, and the next one adopts them. */
    public boolean masterMoves() {
        return allocation > 0;
    }

    /** Whether a failed job may bar any further start. */
    public boolean mayStopOnFailure() {
        return onFailure == OnFailure.DRAIN || (onFailure == OnFailure.STOP && !stay);
    }

    /** What a failed job does to the run. */
    public enum OnFailure {
        /** The default: nothing more starts, and running jobs are stopped. */
        STOP,
        /** {@code --max-failures}. */
        DRAIN,
        /** {@code --keep-going}. */
        KEEP_GOING,
        /** {@code -noexit}. */
        IGNORE
    }
}
