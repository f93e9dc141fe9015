package taskfarm.batch;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Reads the variables that a batch system sets for its jobs. */
final class BatchVariables {
    // Not an enum: a run outside any allocation should load as few classes as it can.
    static final int NONE = 0;
    static final int SLURM = 1;
    static final int PBS = 2;
    static final int GRID_ENGINE = 3;
    static final int LSF = 4;

    private static final int MAX_DIGITS = 9;

    private BatchVariables() {}

    /** SLURM comes first, since its sites often imitate the variables of the system that it replaced. */
    static int system(Map<String, String> environment) {
        // The salloc shell of a heterogeneous job has only the node lists of its components.
        if (has(environment, "SLURM_JOB_ID")
                && (has(environment, "SLURM_JOB_NODELIST") || has(environment, "SLURM_JOB_NODELIST_HET_GROUP_0"))) {
            return SLURM;
        }
        if (has(environment, "PBS_JOBID") && has(environment, "PBS_NODEFILE")) {
            return PBS;
        }
        if (has(environment, "JOB_ID") && (has(environment, "PE_HOSTFILE") || has(environment, "SGE_JOB_SPOOL_DIR"))) {
            return GRID_ENGINE;
        }
        return has(environment, "LSB_JOBID") && has(environment, "LSB_MCPU_HOSTS") ? LSF : NONE;
    }

    static boolean has(Map<String, String> environment, String name) {
        return !text(environment, name).isEmpty();
    }

    static String text(Map<String, String> environment, String name) {
        return environment.getOrDefault(name, "");
    }

    static int count(Map<String, String> environment, String name, int whereUnset) {
        int count = has(environment, name) ? number(text(environment, name)) : whereUnset;
        if (count < 0) {
            throw unreadable(environment, name, "a whole number");
        }
        return count;
    }

    /** The value of a plain decimal number, or -1. */
    static int number(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < '0' || text.charAt(i) > '9') {
                return -1;
            }
        }
        return text.isEmpty() || text.length() > MAX_DIGITS ? -1 : Integer.parseInt(text);
    }

    /** The lines that aren't blank, of which there is at least one, of the file that a variable names. */
    static List<String> lines(Map<String, String> environment, String name) {
        List<String> lines = linesIfAny(environment, name);
        if (lines.isEmpty()) {
            throw unreadable(environment, name, "a file of hosts, but it is empty");
        }
        return lines;
    }

    static List<String> linesIfAny(Map<String, String> environment, String name) {
        try {
            return Raw.of(Files.readAllBytes(Raw.path(text(environment, name))))
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty())
                    .toList();
        } catch (IOException e) {
            throw unreadable(environment, name, "a file of hosts (" + FarmError.reason(e) + ")");
        }
    }

    static UserError unreadable(Map<String, String> environment, String name, String expected) {
        return new UserError(name + "=" + text(environment, name) + ": expected " + expected
                + "; leave the batch system's variables as it set them");
    }
}
