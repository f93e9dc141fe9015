package taskfarm.schedule;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.ExitStatus;
import taskfarm.job.Outcome;
import taskfarm.job.Signal;
import taskfarm.job.State;

/**
 * The results that a batch system's TERM may yet explain. It often reaches jobs before the farm, and what they then exit
 * with is neither failure nor success.
 */
public final class RecentResults {
    /** How much earlier than the farm a job may get the signal. */
    public static final long MOMENT_MILLIS = 2_000;
    /** A run in an allocation outlasts its last job by that job's own time, between this and the above. */
    static final long LINGER_MILLIS = 250;

    /** A master that isn't stalled takes a step well within this. */
    private static final long LONGEST_STEP_MILLIS = 500;

    private static final int FIELDS = 4;

    private final boolean inAllocation;
    /** {@link #watched} time, host id, serial and attempt id of each, as numbers: a large run has 200,000 at a time. */
    private long[] results = new long[64 * FIELDS];

    private int start;
    private int end;
    private long lingerUntil;
    private long watchedMillis;
    private long lastSeen;

    RecentResults(boolean inAllocation) {
        this.inAllocation = inAllocation;
    }

    /** Returns the time from which the result may be acted on, which is later where it looks like that TERM. */
    long add(Running running, Outcome outcome, long now) {
        long watched = watched(now);
        if (end == results.length) {
            makeRoom(watched);
        }
        results[end++] = watched;
        results[end++] = running.member.id;
        results[end++] = running.attempt.serial();
        results[end++] = running.attempt.id();
        Deadline deadline = running.member.deadline;
        // A host with an end may be of an allocation that has joined a master outside any.
        boolean exposed = inAllocation || deadline.isKnown();
        if (exposed && diedOfTerm(outcome)) {
            expectSignal(now);
            return now + MOMENT_MILLIS;
        }
        if (exposed) {
            long ran = now - running.attempt.start().toEpochMilli();
            long linger = deadline.isNear(now) ? MOMENT_MILLIS : doubtMillis(ran);
            lingerUntil = Math.max(lingerUntil, now + linger);
        }
        return now;
    }

    /**
     * A clock that stands still while the master does, and is to be read at each step. A signal that comes while the
     * journal's file system stalls is heard late, and must still reach the results from before the stall.
     */
    long watched(long now) {
        watchedMillis += Math.max(0, Math.min(LONGEST_STEP_MILLIS, now - lastSeen));
        lastSeen = now;
        return watchedMillis;
    }

    /** How long the success of a job that ran for so long is in doubt. */
    public static long doubtMillis(long ranMillis) {
        return Math.min(MOMENT_MILLIS, Math.max(LINGER_MILLIS, ranMillis));
    }

    /** There are signs that the master's own TERM is on its way. */
    void expectSignal(long now) {
        lingerUntil = Math.max(lingerUntil, now + MOMENT_MILLIS);
    }

    boolean lingers(long now) {
        return now < lingerUntil;
    }

    /** The jobs whose latest result came in just now: from this host, or from any where it is null. */
    List<JobRecord> inDoubt(RunState state, @Nullable Member member, long now) {
        List<JobRecord> records = new ArrayList<>();
        long watched = watched(now);
        for (int at = start; at < end; at += FIELDS) {
            JobRecord record = state.find((int) results[at + 2]);
            if (watched - results[at] <= MOMENT_MILLIS
                    && (member == null || member.id == results[at + 1])
                    && record != null
                    && record.lastAttemptId == results[at + 3]
                    && record.state != State.INTERRUPTED) {
                records.add(record);
            }
        }
        return records;
    }

    private static boolean diedOfTerm(Outcome outcome) {
        return outcome.cause() == Cause.SIGNAL
                ? Objects.equals(outcome.signal(), Signal.TERM)
                : outcome.cause() == Cause.EXIT && Objects.equals(outcome.exit(), ExitStatus.ofSignal(Signal.TERM));
    }

    private void makeRoom(long watched) {
        while (start < end && watched - results[start] > MOMENT_MILLIS) {
            start += FIELDS;
        }
        long[] moved = end - start > results.length / 2 ? new long[results.length * 2] : results;
        System.arraycopy(results, start, moved, 0, end - start);
        results = moved;
        end -= start;
        start = 0;
    }
}
