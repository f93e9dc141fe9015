package taskfarm.schedule;

import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import taskfarm.job.Event;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Carries out the user's requests about single jobs: {@code cancel} and {@code retry}. */
public final class JobControl {
    private final Decisions decisions;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final FailureLimit failures;

    /** How many of a request's jobs it found waiting, running, ended without success, and succeeded. */
    public record Found(int waiting, int running, int unsuccessful, int succeeded) {
        static Found among(List<JobRecord> jobs) {
            int running = 0;
            int unsuccessful = 0;
            int succeeded = 0;
            for (JobRecord job : jobs) {
                State state = job.state();
                running += state == State.RUNNING && !job.isBeingCancelled() ? 1 : 0;
                unsuccessful += state.isUnsuccessful() || job.isBeingCancelled() ? 1 : 0;
                succeeded += state == State.SUCCEEDED ? 1 : 0;
            }
            return new Found(jobs.size() - running - unsuccessful - succeeded, running, unsuccessful, succeeded);
        }
    }

    JobControl(Decisions decisions, Admission admission, Dispatcher dispatcher, FailureLimit failures) {
        this.decisions = decisions;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.failures = failures;
    }

    /** Withdraws the jobs that wait, and stops those that run. */
    Found cancel(List<JobRecord> jobs, Instant now) {
        Found found = Found.among(jobs);
        BitSet serials = new BitSet();
        for (JobRecord job : jobs) {
            if (job.hasResult() || job.isBeingCancelled()) {
                continue;
            }
            serials.set(job.job().serial());
            if (job.state() == State.RUNNING) {
                dispatcher.discard(job, RunState.CANCELLED);
            }
        }
        admission.withdraw(serials);
        dispatcher.prefetch.recall(serials);
        Ranges.of(serials).inParts().forEach(part -> decisions.record(new Event.Cancelled(now, part)));
        dispatcher.wakeAll();
        return found;
    }

    /** Puts the jobs at the front of the queue, but for those that run and, without {@code redo}, the successes. */
    Found retry(List<JobRecord> jobs, boolean redo, Instant now) {
        Found found = Found.among(jobs);
        BitSet serials = new BitSet();
        for (JobRecord job : jobs) {
            boolean stays =
                    job.state() == State.RUNNING ? !job.isBeingCancelled() : job.state() == State.SUCCEEDED && !redo;
            serials.set(job.job().serial(), !stays);
        }
        admission.withdraw(serials);
        dispatcher.prefetch.recallAll();
        List<Ranges> parts = Ranges.of(serials).inParts();
        // Each record goes before the last one's jobs.
        for (int i = parts.size() - 1; i >= 0; i--) {
            decisions.record(new Event.Retried(now, parts.get(i)));
        }
        for (JobRecord job : jobs) {
            int serial = job.job().serial();
            if (serials.get(serial) && job.state() != State.RUNNING) {
                failures.withdraw(serial);
                admission.readmit(job, now.toEpochMilli());
            }
        }
        dispatcher.wakeAll();
        return found;
    }
}
