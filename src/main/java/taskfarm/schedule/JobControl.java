package taskfarm.schedule;

import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import taskfarm.job.Event;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.state.JobRecord;

/** Carries out the user's requests about single jobs: {@code cancel} and {@code retry}. */
public final class JobControl {
    private final Decisions decisions;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final FailureLimit failures;
    private final LostHosts lostHosts;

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

    JobControl(
            Decisions decisions,
            Admission admission,
            Dispatcher dispatcher,
            FailureLimit failures,
            LostHosts lostHosts) {
        this.decisions = decisions;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.failures = failures;
        this.lostHosts = lostHosts;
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
            RunningAttempt running = job.state() == State.RUNNING ? dispatcher.find(job.lastAttemptId()) : null;
            if (running != null) {
                running.cancelled = true;
                if (!running.isStopping()) {
                    dispatcher.signal(running);
                }
            }
        }
        admission.withdraw(serials);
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
        List<Ranges> parts = Ranges.of(serials).inParts();
        // Each record goes before the last one's jobs.
        for (int i = parts.size() - 1; i >= 0; i--) {
            decisions.record(new Event.Retried(now, parts.get(i)));
        }
        for (JobRecord job : jobs) {
            int serial = job.job().serial();
            if (serials.get(serial) && job.state() != State.RUNNING) {
                failures.withdraw(serial);
                admit(job, lostHosts.fenceOf(serial), now);
            }
        }
        dispatcher.wakeAll();
        return found;
    }

    private void admit(JobRecord job, long notBefore, Instant now) {
        if (notBefore > now.toEpochMilli()) {
            admission.admitAt(job, notBefore);
        } else {
            admission.admit(job);
        }
    }
}
