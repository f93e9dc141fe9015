package taskfarm.schedule;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;

/**
 * Handles the end of an attempt: records it, then requeues the job or counts its failure. It also withdraws results
 * that a batch system's signal may have caused.
 */
final class AttemptResults {
    private static final String BY_BATCH_SYSTEM = "ended just as the batch system stopped the allocation";

    final FailureLimit failures;
    final RecentResults recent;

    private final Decisions decisions;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final RetryPolicy retry;
    private long finished;
    private long failed;
    private final Checkpoints checkpoints = new Checkpoints();

    AttemptResults(RunState state, Policy policy, Decisions decisions, Admission admission, Dispatcher dispatcher) {

        this.decisions = decisions;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.failures = new FailureLimit(policy);
        this.recent = new RecentResults(
                state, !Objects.requireNonNull(state.began()).batchJob().isEmpty());
        this.retry = new RetryPolicy(policy, dispatcher.hosts, dispatcher.builds);
    }

    void reported(RunningAttempt running, Outcome reported, Instant now) {
        long millis = now.toEpochMilli();
        if (running.isDiscarded()) {
            record(running, running.inPlaceOf(reported), now, millis);
            return;
        }
        if (reported.cause() == Cause.STOPPED && !running.isStopping()) {
            // The master did not stop this job, so its agent is shutting down and would stop the next job as well.
            running.host.pausedUntil = millis + Stage.Ended.LONGEST_MILLIS;
        }
        Outcome outcome = checkpoints.interpret(running, reported, millis);
        if (running.isUntrusted(outcome.wall()) && outcome.state() != State.INTERRUPTED) {
            outcome = outcome.as(Cause.STOPPED, "ended while the allocation's jobs were being stopped");
        }
        if (outcome.state() != State.INTERRUPTED) {
            record(running, outcome, now, recent.add(running, outcome, millis));
        } else {
            boolean delayed = checkpoints.exitedQuickly(running.attempt.serial());
            record(running, outcome, now, delayed ? millis + Checkpoints.RESTART_DELAY_MILLIS : millis);
        }
    }

    /** Withdraws the recent results of this host, or of all hosts where it is null, and requeues their jobs. */
    void revoke(@Nullable HostState host, long now) {
        for (JobRecord record : recent.withdrawable(host, now)) {
            boolean waiting = record.state() == State.PENDING;
            decisions.record(new Event.Revoked(record.job().serial(), record.lastAttemptId(), BY_BATCH_SYSTEM));
            failures.withdraw(record.job().serial());
            if (!waiting) {
                admission.admit(record);
            }
        }
        dispatcher.wakeAll();
    }

    /** The share of this master's attempts that have failed. */
    double failureRate() {
        return (double) failed / Math.max(1, finished);
    }

    /** Records the outcome at once. A retry, or the effect on the failure limit, is delayed until {@code from}. */
    void record(RunningAttempt running, Outcome outcome, Instant now, long from) {
        long millis = now.toEpochMilli();
        Event.Verdict verdict = retry.verdict(running, outcome.cause(), millis);
        decisions.record(new Event.Ended(now, running.attempt, outcome, verdict));
        finished++;
        failed += outcome.state().isFailure() ? 1 : 0;
        if (running.probe) {
            running.host.probes.ended(outcome.cause());
        }
        if (verdict == Event.Verdict.FINAL) {
            if (outcome.state().isFailure()) {
                failures.add(running.record().job(), outcome, from);
            }
        } else if (from > millis) {
            admission.admitAt(running.record(), from);
        } else {
            admission.admit(running.record());
            dispatcher.wakeAll();
        }
    }

    /**
     * Treats exit 75 of a {@code checkpoint=} job as a request to be continued. A job that keeps exiting with 75 right
     * after its start makes no progress, and fails instead of looping for ever.
     */
    static final class Checkpoints {
        static final int MAX_QUICK_EXITS = 100;
        static final long RESTART_DELAY_MILLIS = 100;
        private static final long QUICK_EXIT_MILLIS = 1000;

        private final Map<Integer, Integer> quickExitsBySerial = new HashMap<>();

        Outcome interpret(RunningAttempt running, Outcome outcome, long now) {
            if (running.record().job().needs().checkpoint() == 0) {
                return outcome;
            }
            int serial = running.attempt.serial();
            Integer before = quickExitsBySerial.remove(serial);
            boolean exited = outcome.cause() == Cause.EXIT || outcome.cause() == Cause.STOPPED;
            if (!exited || !Objects.equals(outcome.exit(), ExitStatus.OUT_OF_TIME)) {
                return outcome;
            }
            if (outcome.cause() == Cause.EXIT && now - running.attempt.start().toEpochMilli() < QUICK_EXIT_MILLIS) {
                int quickExits = before == null ? 1 : before + 1;
                if (quickExits >= MAX_QUICK_EXITS) {
                    return outcome.as(
                            Cause.EXIT,
                            "exited with 75 (continue me) within a second of its start, " + MAX_QUICK_EXITS
                                    + " times in a row; check that it takes up its checkpoint");
                }
                quickExitsBySerial.put(serial, quickExits);
            }
            return outcome.as(Cause.CHECKPOINT, "saved its state, and will be continued");
        }

        boolean exitedQuickly(int serial) {
            return !quickExitsBySerial.isEmpty() && quickExitsBySerial.containsKey(serial);
        }
    }
}
