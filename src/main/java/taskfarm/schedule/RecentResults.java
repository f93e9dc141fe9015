package taskfarm.schedule;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.schedule.Walltime.Deadline;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;
import taskfarm.state.Transition;

/** The results that can still be withdrawn, in the order in which they came. It settles each when its time is up. */
final class RecentResults {
    /** A master that isn't stalled takes a step well within this. */
    private static final long LONGEST_STEP_MILLIS = 500;

    private static final int FIELDS = 4;

    private final RunState state;
    private final boolean inAllocation;
    /** The time by {@link #advanceClock}, host id, serial and attempt id of each, as numbers: a large run has 200,000 at a time. */
    private long[] results = new long[64 * FIELDS];

    private int start;
    private int end;
    private long lingerUntil;
    private long watchedMillis;
    private long lastSeen;

    RecentResults(RunState state, boolean inAllocation) {
        this.state = state;
        this.inAllocation = inAllocation;
    }

    /** Returns the time from which the result may be acted on, which is later where it looks like that TERM. */
    long add(RunningAttempt running, Outcome outcome, long now) {
        long watched = advanceClock(now);
        if (end == results.length) {
            makeRoom();
        }
        results[end++] = watched;
        results[end++] = running.host.id;
        results[end++] = running.attempt.serial();
        results[end++] = running.attempt.id();
        Deadline deadline = running.host.deadline;
        // A host with an end may be of an allocation that has joined a master outside any.
        boolean exposed = inAllocation || deadline.isKnown();
        if (exposed && diedOfTerm(outcome)) {
            expectSignal(now);
            return now + Stage.Ended.LONGEST_MILLIS;
        }
        if (exposed) {
            long ran = now - running.attempt.start().toEpochMilli();
            long linger = deadline.isNear(now) ? Stage.Ended.LONGEST_MILLIS : Stage.Ended.usualMillis(ran);
            lingerUntil = Math.max(lingerUntil, now + linger);
        }
        return now;
    }

    /**
     * Advances a clock that stands still while the master does, and settles what is due. Call it at each step. A signal that comes while the
     * journal's file system stalls is heard late, and must still reach the results from before the stall.
     */
    long advanceClock(long now) {
        watchedMillis += Math.max(0, Math.min(LONGEST_STEP_MILLIS, now - lastSeen));
        lastSeen = now;
        for (; start < end && watchedMillis - results[start] > Stage.Ended.LONGEST_MILLIS; start += FIELDS) {
            JobRecord record = jobAt(start);
            if (record != null && Transition.SETTLE.leadsFrom(record.stage())) {
                state.settle(record);
            }
        }
        return watchedMillis;
    }

    /** There are signs that the master's own TERM is on its way. */
    void expectSignal(long now) {
        lingerUntil = Math.max(lingerUntil, now + Stage.Ended.LONGEST_MILLIS);
    }

    boolean lingers(long now) {
        return now < lingerUntil;
    }

    /** The jobs whose latest outcome came just now: from this host, or from any where it is null. */
    List<JobRecord> inDoubt(@Nullable HostState host, long now) {
        List<JobRecord> records = new ArrayList<>();
        advanceClock(now);
        for (int at = start; at < end; at += FIELDS) {
            JobRecord record = jobAt(at);
            if (record != null
                    && (host == null || host.id == results[at + 1])
                    && Transition.WITHDRAW.leadsFrom(record.stage())
                    && record.state() != State.INTERRUPTED) {
                records.add(record);
            }
        }
        return records;
    }

    /** Null where the job has had another attempt since. */
    private @Nullable JobRecord jobAt(int at) {
        JobRecord record = state.find((int) results[at + 2]);
        return record != null && record.lastAttemptId() == results[at + 3] ? record : null;
    }

    private static boolean diedOfTerm(Outcome outcome) {
        return outcome.cause() == Cause.SIGNAL
                ? Objects.equals(outcome.signal(), Signal.TERM)
                : outcome.cause() == Cause.EXIT && Objects.equals(outcome.exit(), ExitStatus.ofSignal(Signal.TERM));
    }

    private void makeRoom() {
        long[] moved = end - start > results.length / 2 ? new long[results.length * 2] : results;
        System.arraycopy(results, start, moved, 0, end - start);
        results = moved;
        end -= start;
        start = 0;
    }
}
