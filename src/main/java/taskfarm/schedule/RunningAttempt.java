package taskfarm.schedule;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.JobRecord;
import taskfarm.state.Stage;

/** An attempt under way, with what the planner must remember of it. */
final class RunningAttempt {
    Attempt attempt;
    final Candidate candidate;
    final HostState host;
    final Resources resources;
    /** The index of its worker among the host's. */
    final int slot;
    /** Whether it is a probe of a suspect host, so that a failure is not charged to the job. */
    boolean probe;

    /** The last signal that was ordered for it; 0 for none. */
    int signal;

    /** Why its result no longer counts, whatever it is; empty while it does. */
    String discardedBecause = "";

    /** The threads that its processes were seen to keep busy, where those are far more than its cores; else 0. */
    int threads;

    /** The jobs that wait behind it at its worker; null where that has asked for none. */
    Prefetch.@Nullable Queue queue;

    /** The MPI job that it is a part of. */
    @Nullable
    MpiAttempt mpi;

    RunningAttempt(Attempt attempt, Candidate candidate, Resources resources, HostState host, int slot) {
        this.resources = resources;
        this.attempt = attempt;
        this.candidate = candidate;
        this.host = host;
        this.slot = slot;
    }

    /** Itself, or all the parts of its MPI job. */
    List<RunningAttempt> parts() {
        return mpi == null ? List.of(this) : mpi.parts;
    }

    /** Whether the end of an allocation may explain its exit status. */
    boolean isUntrusted(@Nullable Duration wall) {
        if (mpi != null) {
            return mpi.parts.stream().anyMatch(part -> part.host.resultsUntrusted);
        }
        return host.resultsUntrusted
                && (wall == null || attempt.start().plus(wall).toEpochMilli() > host.trustedUntil);
    }

    /** In epoch milliseconds, by its {@code time=} and this ratio of measured to stated times. */
    long expectedEnd(double ratio) {
        return attempt.start().toEpochMilli() + (long) (candidate.waiting().time * ratio);
    }

    boolean isStopping() {
        return record().stage() instanceof Stage.Stopping;
    }

    boolean isDiscarded() {
        return !discardedBecause.isEmpty();
    }

    /** The outcome of a discarded attempt. Unless the job stays cancelled, it gets another. */
    Outcome inPlaceOf(Outcome outcome) {
        return outcome.as(record().isBeingCancelled() ? Cause.CANCELLED : Cause.STOPPED, discardedBecause);
    }

    JobRecord record() {
        return candidate.waiting().record;
    }
}
