package taskfarm.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.state.RunStatistics.BuildSummary;

/**
 * What is known of one generation. {@link #apply} is the only interpreter of events: the live run, a resume, status and
 * report all go through it. Any record may be missing from a damaged journal, so no event relies on an earlier one.
 */
public final class RunState {
    private final JobTable table = new JobTable();

    private final RunStatistics statistics = new RunStatistics();
    private final List<Event.Noted> notes = new ArrayList<>();
    private Totals totals = new Totals();
    private Event.@Nullable Began began;
    private Event.@Nullable Finished finished;
    private List<Event.Wait> waits = List.of();
    private long lastAttemptId;

    /**
     * The three events that every job has are tested first. The rare ones are in other methods, so that the JIT
     * compilers have less to compile.
     */
    public void apply(Event event) {
        if (event instanceof Event.Started started) {
            start(started.attempt(), find(started.attempt().serial()));
        } else if (event instanceof Event.Ended ended) {
            end(ended);
        } else if (event instanceof Event.Listed listed) {
            table.list(listed.job());
        } else {
            applyToJob(event);
        }
    }

    private void applyToJob(Event event) {
        if (event instanceof Event.Dropped dropped) {
            table.drop(dropped.serial());
        } else if (event instanceof Event.Reopened reopened) {
            reopen(find(reopened.serial()));
        } else if (event instanceof Event.Revoked revoked) {
            revoke(revoked);
        } else if (event instanceof Event.Refused refused) {
            refuse(find(refused.serial()), refused.reason());
        } else {
            applyToRun(event);
        }
    }

    private void applyToRun(Event event) {
        if (event instanceof Event.Waiting waiting) {
            waits = waiting.waits();
        } else if (event instanceof Event.Joined joined) {
            statistics.join(joined);
            totals.noteTime(joined.time());
        } else if (event instanceof Event.Left left) {
            statistics.leave(left);
            totals.noteTime(left.time());
        } else if (event instanceof Event.Noted noted) {
            notes.add(noted);
            totals.noteTime(noted.time());
        } else if (event instanceof Event.Began next && (began == null || !Objects.equals(next, began))) {
            abandon();
            began = next;
            finished = null;
            notes.clear();
            totals = new Totals();
            totals.noteTime(next.time());
            statistics.begin(next.template().builds());
        } else if (event instanceof Event.Finished end) {
            abandon();
            finished = end;
            totals.noteTime(end.time());
        }
    }

    /** The job's attempt has been told to stop. The journal has no record of this. */
    public void stop(JobRecord record) {
        table.advance(record, Transition.STOP);
    }

    /** The job's result can no longer be withdrawn. The journal has no record of this. */
    public void settle(JobRecord record) {
        table.advance(record, Transition.SETTLE);
    }

    /** A live master takes the state over, and its events come without gaps. Assertions then check each transition. */
    public void expectNoGaps() {
        table.expectNoGaps();
    }

    /** The master is gone, so what it left running is interrupted, and its results are settled. */
    public void abandon() {
        table.abandon(Outcome.of(Cause.STOPPED, "the master ended while it ran"));
        statistics.abandon();
        waits = List.of();
    }

    /** The latest master's first record. */
    public Event.@Nullable Began began() {
        return began;
    }

    /** The latest master's last record; null while it runs, and where it died. */
    public Event.@Nullable Finished finished() {
        return finished;
    }

    /** Jobs in the list. */
    public int jobs() {
        return table.jobs();
    }

    /** Jobs in the list that are in this state. */
    public int count(State state) {
        return table.count(state);
    }

    /** The highest serial that any record mentions. */
    public int lastSerial() {
        return table.lastSerial();
    }

    public long lastAttemptId() {
        return lastAttemptId;
    }

    /** The job with this serial, listed or not; null where its record was lost. */
    public @Nullable JobRecord find(int serial) {
        return table.find(serial);
    }

    /** The jobs in the list, in job-file order. */
    public List<JobRecord> inFileOrder() {
        return table.inFileOrder(true);
    }

    public List<Event.Wait> waits() {
        return waits;
    }

    /** The listed jobs that now stand as failed or not started, by cause and reason; the largest group first. */
    public List<FailureGroup> failures() {
        return table.failures();
    }

    /** Every host that the generation has had, in the order of joining. */
    public List<HostRecord> hosts() {
        return statistics.hosts();
    }

    /** Each build on each kind of host that has tried it; empty where the run has only one build. */
    public List<BuildSummary> builds() {
        return statistics.builds();
    }

    /** The notes of the latest master only. */
    public List<Event.Noted> notes() {
        return List.copyOf(notes);
    }

    /** The totals of the latest master only. */
    public Totals totals() {
        return totals;
    }

    /** The listed jobs that have not succeeded, in job-file order. */
    public List<JobRecord> unfinished() {
        return table.inFileOrder(false);
    }

    public RunStatistics statistics() {
        return statistics;
    }

    private void reopen(@Nullable JobRecord record) {
        if (record != null) {
            record.retries = record.retries.reopened();
            table.advance(record, Transition.REOPEN);
        }
    }

    private void refuse(@Nullable JobRecord record, String reason) {
        if (record != null) {
            table.end(record, Transition.REFUSE, null, Outcome.of(Cause.NO_HOST, reason));
        }
    }

    private void start(Attempt attempt, @Nullable JobRecord record) {
        reserve(attempt);
        totals.noteTime(attempt.start());
        if (count(State.RUNNING) == 0) {
            totals.startAfterIdle(attempt.start());
        }
        HostRecord host = statistics.start(attempt);
        if (record != null) {
            // A replayed event has strings of its own, which a million records must not each keep.
            table.start(record, attempt, host.name(), statistics.buildName(attempt.build()));
        }
    }

    /** Keeps the attempt's id and its job's serial from being reused, even where the job's own record is lost. */
    private void reserve(Attempt attempt) {
        lastAttemptId = Math.max(lastAttemptId, attempt.id());
        table.reserve(attempt.serial());
    }

    private void end(Event.Ended ended) {
        Attempt attempt = ended.attempt();
        JobRecord record = find(attempt.serial());
        if (record != null && (!Transition.END.leadsFrom(record.stage) || record.lastAttemptId != attempt.id())) {
            start(attempt, record); // The record of its start was lost.
        }
        statistics.end(attempt, ended.outcome(), record);
        totals.add(ended);
        if (record == null) {
            reserve(attempt);
            return;
        }
        record.retries = record.retries.after(ended);
        Transition transition = ended.outcome().state() == State.INTERRUPTED
                ? Transition.INTERRUPT
                : ended.verdict() == Event.Verdict.FINAL ? Transition.END : Transition.RETRY;
        table.end(record, transition, attempt, ended.outcome());
    }

    private void revoke(Event.Revoked revoked) {
        JobRecord record = find(revoked.serial());
        Outcome outcome = record == null ? null : record.outcome();
        if (record != null && outcome != null && record.lastAttemptId == revoked.attemptId()) {
            totals.revoke(outcome.cause());
            record.retries = record.retries.refunded();
            Transition transition = record.stage instanceof Stage.Settled ? Transition.INVALIDATE : Transition.WITHDRAW;
            table.end(record, transition, null, outcome.as(Cause.STOPPED, revoked.reason()));
        }
    }
}
