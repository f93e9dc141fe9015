package taskfarm.batch;

import java.time.Duration;
import java.util.List;
import taskfarm.os.UserError;

/**
 * What to ask of a batch system. All text is raw.
 *
 * @param cpusPerNode 0 for whole nodes
 * @param needs what a node must have for every job to fit
 * @param walltime zero for the queue's default
 * @param queue empty for the default, as is {@code account}
 * @param directives further options, in the system's own syntax; they win over the rest
 * @param setup shell lines to run first; the job ends with status 2 if one fails
 * @param directory absolute, as is {@code output}, to which stdout and stderr are appended
 * @param reportsFailedSetup whether the command runs after a failed line too, and finds it in {@link #FAILED_SETUP}
 */
public record BatchRequest(
        int nodes,
        int cpusPerNode,
        NodeNeeds needs,
        Duration walltime,
        String queue,
        String account,
        String jobName,
        List<String> directives,
        List<String> setup,
        String directory,
        String output,
        List<String> command,
        boolean reportsFailedSetup) {
    public static final String FAILED_SETUP = "SCHEDULER_FAILED_SETUP";

    public BatchRequest {
        directives = List.copyOf(directives);
        setup = List.copyOf(setup);
        command = List.copyOf(command);
        if (nodes < 1) {
            throw new UserError("--nodes " + nodes + ": a job needs a node; give 1 or more");
        }
        requireOneLine("--queue", queue);
        requireOneLine("--account", account);
        for (String directive : directives) {
            requireOneLine("--batch-option", directive);
        }
    }

    private static void requireOneLine(String option, String value) {
        if (value.chars().anyMatch(c -> c < ' ' && c != '\t')) {
            throw new UserError(option + ": holds a line break or another control character; give one line");
        }
    }

    /** Whether jobs need GPUs, and the user's own directives ask for none. */
    boolean lacksGpus() {
        return needs.gpus() > 0 && !mentions("(?i:.*(gpu|gres))");
    }

    /** The warning, if one is due, for a backend whose script requests no GPUs beyond the user's own directives. */
    List<String> gpuWarning() {
        return lacksGpus()
                ? List.of("jobs need GPUs, and none are asked for; add your site's --batch-option for them")
                : List.of();
    }

    /** Whether the user's own directives hold a match of this pattern. */
    boolean mentions(String pattern) {
        return directives.stream().anyMatch(directive -> directive.matches("(?s)(.*\\s)?(" + pattern + ").*"));
    }

    /** The file for the variables of the submission, where a system can't be trusted to pass them on. */
    String savedVariables() {
        return output + ".env";
    }
}
