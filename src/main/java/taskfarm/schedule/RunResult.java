package taskfarm.schedule;

import taskfarm.job.Outcome;
import taskfarm.os.ExitStatus;

/**
 * How a run ends.
 *
 * @param normal whether the list was worked to its end, so that the "Finished normally" lines are printed
 * @param reason why it ended early, for the closing summary; empty where it didn't
 */
public record RunResult(int status, boolean normal, String reason) {

    /** The exit status of a run that this failure ends: the job's own, unless the farm gives that another meaning. */
    public static int statusOf(Outcome outcome) {
        Integer own =
                switch (outcome.cause()) {
                    case TIMEOUT -> Integer.valueOf(ExitStatus.TIMEOUT);
                    case SIGNAL ->
                        outcome.signal() == null ? null : Integer.valueOf(ExitStatus.ofSignal(outcome.signal()));
                    case EXIT, CANNOT_START -> outcome.exit();
                    default -> null;
                };
        return own == null || isReserved(own) ? ExitStatus.JOBS_FAILED : own;
    }

    private static boolean isReserved(int status) {
        return status == ExitStatus.OK
                || status == ExitStatus.USAGE
                || status == ExitStatus.FARM_FAILED
                || status == ExitStatus.OUT_OF_TIME;
    }
}
