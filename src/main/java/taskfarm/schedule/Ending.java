package taskfarm.schedule;

import taskfarm.job.Outcome;

/**
 * How a run ends.
 *
 * @param normal whether the list was worked to its end, so that the "Finished normally" lines are printed
 * @param reason why it ended early, for the closing summary; empty where it didn't
 */
public record Ending(int status, boolean normal, String reason) {

    /** The status of a run that this failure ends. */
    public static int statusOf(Outcome outcome) {
        return FailureLimit.status(outcome);
    }
}
