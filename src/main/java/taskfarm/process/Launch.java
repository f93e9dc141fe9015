package taskfarm.process;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Invocation;

/**
 * Everything needed to run one attempt.
 *
 * @param variables {@code NAME=value} entries that add to the supervisor's environment or replace parts of it
 * @param attempt the attempt's number; a log that is kept becomes {@code LOG.N}, for the first free N from attempt - 1
 * @param memory the most bytes that the process tree may hold; 0 for no limit
 * @param cpus the CPUs to bind it to; empty for all that the agent has
 * @param changedFolders those in which its prerequisites have worked, maybe on other hosts
 * @param pack null without {@code --pack-logs}
 */
public record Launch(
        Invocation invocation,
        List<String> variables,
        long attemptId,
        int attempt,
        EarlierLog earlierLog,
        @Nullable Duration timeout,
        long memory,
        List<Integer> cpus,
        List<String> changedFolders,
        @Nullable LogPack pack,
        @Nullable MpiLaunch mpi) {
    /** Whether this is a further host of an MPI job. */
    public boolean startsNothing() {
        return mpi != null && !mpi.runsJob();
    }

    Launch withVariable(String entry) {
        List<String> all = new ArrayList<>(variables);
        String key = entry.substring(0, entry.indexOf('=') + 1);
        all.removeIf(variable -> variable.startsWith(key));
        all.add(entry);
        return new Launch(
                invocation, all, attemptId, attempt, earlierLog, timeout, memory, cpus, changedFolders, pack, mpi);
    }

    /** What becomes of a log that is already there. */
    public enum EarlierLog {
        OVERWRITE,
        KEEP,
        APPEND
    }
}
