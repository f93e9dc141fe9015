package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/** Turns the end of an attempt into a record and its consequences, and withdraws results that are in doubt. */
final class Settlement {
    private static final String BY_BATCH_SYSTEM = "ended just as the batch system stopped the allocation";

    final FailureLimit failures;
    final RecentResults recent;
    private final RunState state;
    private final Decisions decisions;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final Retry retry;
    private final Checkpoints checkpoints = new Checkpoints();

    Settlement(RunState state, Policy policy, Decisions decisions, Admission admission, Dispatcher dispatcher) {
        this.state = state;
        this.decisions = decisions;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.failures = new FailureLimit(policy);
        this.recent = new RecentResults(
                !Objects.requireNonNull(state.began()).batchJob().isEmpty());
        this.retry = new Retry(policy, dispatcher.hosts, dispatcher.builds);
    }

    void reported(Running running, Outcome reported, Instant now) {
        long millis = now.toEpochMilli();
        if (reported.cause() == Cause.STOPPED && !running.stopping) {
            // Its agent was told to end, and would stop the next job as well.
            running.member.pausedUntil = millis + RecentResults.MOMENT_MILLIS;
        }
        Outcome outcome = checkpoints.read(running, reported, millis);
        if (running.member.doomed && outcome.state() != State.INTERRUPTED) {
            outcome = outcome.as(Cause.STOPPED, "ended while the allocation's jobs were being stopped");
        }
        if (outcome.state() != State.INTERRUPTED) {
            settle(running, outcome, now, recent.add(running, outcome, millis));
        } else {
            boolean rests = checkpoints.wasHasty(running.attempt.serial());
            settle(running, outcome, now, rests ? millis + Checkpoints.REST_MILLIS : millis);
        }
    }

    void lost(Running running, String reason, Duration fence, Instant now) {
        Outcome outcome = Outcome.of(Cause.HOST_LOST, "its host was lost: " + reason);
        long from = now.plus(fence).toEpochMilli();
        if (running.member.doomed || running.stopping) {
            outcome = Outcome.of(Cause.STOPPED, "its host left while its jobs were being stopped: " + reason);
        } else if (Quarantine.isLastChance(running.record().setbacks)) {
            from = now.toEpochMilli();
            outcome = Outcome.of(
                    Cause.KILLS_HOSTS,
                    Quarantine.HOSTS_TO_FAIL + " hosts were lost while they ran it; if it exhausts memory, set mem=");
        }
        settle(running, outcome, now, from);
    }

    /** The results that just came from this host, or from any where it is null, no longer count. */
    void revoke(@Nullable Member member, long now) {
        for (JobRecord record : recent.inDoubt(state, member, now)) {
            boolean waiting = record.state == State.PENDING;
            decisions.record(new Event.Revoked(record.job.serial(), record.lastAttemptId, BY_BATCH_SYSTEM));
            failures.withdraw(record.job.serial());
            if (!waiting) {
                admission.admit(record);
            }
        }
        dispatcher.wakeAll();
    }

    /** What follows from the outcome, another attempt or the failure policy, waits until {@code from}. */
    private void settle(Running running, Outcome outcome, Instant now, long from) {
        long millis = now.toEpochMilli();
        Event.Verdict verdict = retry.verdict(running, outcome.cause(), millis);
        decisions.record(new Event.Ended(now, running.attempt, outcome, verdict));
        if (running.probe) {
            running.member.probes.ended(outcome.cause());
        }
        if (verdict == Event.Verdict.FINAL) {
            if (outcome.state().isFailure()) {
                failures.add(running.record().job, outcome, from);
            }
        } else if (from > millis) {
            admission.admitAt(running.record(), from);
        } else {
            admission.admit(running.record());
            dispatcher.wakeAll();
        }
    }
}
