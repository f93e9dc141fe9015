package taskfarm.schedule;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.schedule.Walltime.Deadline;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;
import taskfarm.state.Transition;

/**
 * The results that can still be withdrawn, oldest first.
 *
 * <p>A batch system's TERM often reaches the jobs before the master, and a job that traps it may exit with 0. So a
 * result is settled only after a short time without such a signal, and the run waits for that before it ends.
 */
final class RecentResults {

    private static final int FIELDS = 4;

    private final RunState state;
    private final boolean inAllocation;
    /**
     * Four numbers for each host of each result: its time by {@link #advanceClock}, host id, serial and attempt id. They are not
     * objects because a large run has 200,000 at a time.
     */
    private long[] results = new long[64 * FIELDS];

    private int start;
    private int end;
    private long delayEndUntil;
    private long clockMillis;
    private long lastSeen;

    RecentResults(RunState state, boolean inAllocation) {
        this.state = state;
        this.inAllocation = inAllocation;
    }

    /**
     * Returns when the result may be acted on. That is later than now if the job seems to have died of a batch system's
     * TERM.
     */
    long add(RunningAttempt running, Outcome outcome, long now) {
        long clock = advanceClock(now);
        List<RunningAttempt> parts = running.parts();
        for (int i = 0; i < parts.size(); i++) {
            add(clock, parts.get(i).host, running.attempt.serial(), running.attempt.id());
        }
        Deadline deadline = running.host.deadline;
        // Even a master outside any allocation can have hosts that joined from one; those have a known end.
        boolean mayBeSignalled = inAllocation || deadline.isKnown();
        if (mayBeSignalled && diedOfTerm(outcome)) {
            expectSignal(now);
            return now + Stage.Ended.LONGEST_MILLIS;
        }
        if (mayBeSignalled) {
            long ran = now - running.attempt.start().toEpochMilli();
            long delay = deadline.isNear(now) ? Stage.Ended.LONGEST_MILLIS : Stage.Ended.usualMillis(ran);
            delayEndUntil = Math.max(delayEndUntil, now + delay);
        }
        return now;
    }

    /** The host is back or lost, so the time in which its results in doubt can be withdrawn starts now. */
    void addInDoubt(HostState host, long now) {
        long clock = advanceClock(now);
        for (JobRecord record : host.inDoubt) {
            if (record.stage() instanceof Stage.Ended) {
                add(clock, host, record.job().serial(), record.lastAttemptId());
                expectSignal(now);
            }
        }
        host.inDoubt.clear();
    }

    private void add(long clock, HostState host, int serial, long attemptId) {
        if (end == results.length) {
            makeRoom();
        }
        results[end++] = clock;
        results[end++] = host.id;
        results[end++] = serial;
        results[end++] = attemptId;
    }

    /**
     * Advances the clock by which results age, and settles those that are old enough. Call it at each step. The clock
     * nearly stops while the master stalls, as on the journal's file system: a signal that comes during the stall is
     * handled late, and must still withdraw the results from before it.
     */
    long advanceClock(long now) {
        clockMillis += Math.max(0, Math.min(Event.Revoked.LONGEST_STEP_MILLIS, now - lastSeen));
        lastSeen = now;
        for (; start < end && clockMillis - results[start] > Stage.Ended.LONGEST_MILLIS; start += FIELDS) {
            JobRecord record = jobAt(start);
            if (record != null && Transition.SETTLE.leadsFrom(record.stage())) {
                state.settle(record);
            }
        }
        return clockMillis;
    }

    /** Delays the end of the run, because the master is probably about to get a TERM too. */
    void expectSignal(long now) {
        delayEndUntil = Math.max(delayEndUntil, now + Stage.Ended.LONGEST_MILLIS);
    }

    boolean delaysRunEnd(long now) {
        return now < delayEndUntil;
    }

    /** The jobs whose results can still be withdrawn: those of this host, or of all hosts where it is null. */
    Set<JobRecord> withdrawable(@Nullable HostState host, long now) {
        Set<JobRecord> records = new LinkedHashSet<>();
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
