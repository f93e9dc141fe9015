package taskfarm.schedule;

/**
 * How a run ends.
 *
 * @param normal whether the list was worked to its end, so that the "Finished normally" lines are printed
 * @param reason why it ended early, for the closing summary; empty where it didn't
 */
public record Ending(int status, boolean normal, String reason) {}
