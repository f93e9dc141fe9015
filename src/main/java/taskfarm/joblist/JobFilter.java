package taskfarm.joblist;

import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.journal.KeptStderr;
import taskfarm.os.Regex;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Applies a {@link Selection} to jobs. Every command selects through this class, so all mean the same by an option. */
public final class JobFilter {
    private final Selection selection;
    private final @Nullable Regex regex;
    private final @Nullable KeptStderr stderr;

    /**
     * How a job's latest attempt ended. It is a copy, so that it may be searched on another thread than a master's step.
     *
     * @param attemptWithStderr 0 where the journal keeps no stderr of it
     */
    public record Ending(int serial, String reason, long attemptWithStderr) {
        public static Ending of(JobRecord record) {
            return new Ending(
                    record.job().serial(), record.reason(), record.hasKeptStderr() ? record.lastAttemptId() : 0);
        }
    }

    /** @param stderr null where there is no journal */
    public JobFilter(Selection selection, @Nullable KeptStderr stderr) {
        this.selection = selection;
        this.regex = selection.matching() == null ? null : new Regex("--matching", selection.matching());
        this.stderr = stderr;
    }

    /** The listed jobs that are selected, in job-file order. */
    public List<JobRecord> select(RunState state) {
        List<JobRecord> jobs = state.inFileOrder();
        if (!selection.isAll()) {
            jobs.removeIf(record -> !admits(record.job(), record));
        }
        return jobs;
    }

    /** @param record the history of the job that is on this line today; null for a new job */
    boolean admits(Job job, @Nullable JobRecord record) {
        return (selection.admits(job, record == null ? State.PENDING : record.state())
                        || (record != null && record.isBeingCancelled() && selection.admits(job, State.CANCELLED)))
                && (matchesLine(job) || (record != null && !record.reason().isEmpty() && matches(Ending.of(record))));
    }

    /** Whether the job's line passes {@code --matching}. */
    @SuppressWarnings("ReferenceEquality") // A short cut for the usual job.
    public boolean matchesLine(Job job) {
        return regex == null
                || regex.occursIn(job.asLine())
                || (job.needs() != Needs.NONE && regex.occursIn(job.needs().asWords()));
    }

    /** Whether its reason or its kept stderr does. */
    public boolean matches(Ending ending) {
        return regex == null
                || regex.occursIn(ending.reason())
                || (ending.attemptWithStderr() != 0
                        && stderr != null
                        && regex.occursIn(stderr.of(ending.serial(), ending.attemptWithStderr())));
    }
}
