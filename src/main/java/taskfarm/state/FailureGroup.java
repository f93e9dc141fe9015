package taskfarm.state;

import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Job;
import taskfarm.job.Outcome;

/**
 * The listed jobs that ended without success in the same way, with one of them as a sample.
 *
 * @param attempt the sample's; null where it was refused, or where every job whose output was kept has run again
 */
public record FailureGroup(
        Cause cause,
        String reason,
        int count,
        Job job,
        @Nullable Attempt attempt,
        Outcome outcome) {}
