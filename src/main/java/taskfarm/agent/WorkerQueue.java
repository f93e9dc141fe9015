package taskfarm.agent;

import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import taskfarm.protocol.Message;

/**
 * The jobs that one worker has been handed ahead of time, and the rules for how many it asks for and may start. Its
 * worker's lock guards it.
 */
final class WorkerQueue {
    /** The work to ask for: enough for a result's wait in the {@link Outbox}, a round trip and the master's step. */
    private static final long WINDOW_NANOS = 3 * Outbox.PERIOD.toNanos();

    /** The most finished work that may be missing from the journal when the next job starts. A crash repeats it. */
    private static final long MOST_UNSTORED_NANOS = Duration.ofMillis(90).toNanos();

    /** Up to this length, one job ahead is worth having where results need not wait for the master. */
    private static final long SHORT_NANOS = Duration.ofMillis(150).toNanos();

    /** A job that has waited this long is behind one that isn't short after all. */
    private static final long LONGEST_WAIT_NANOS = Duration.ofMillis(300).toNanos();

    private static final int MOST_JOBS = 200;
    private static final int SHORT_JOBS_AS_PROOF = 4;

    private final boolean storesItsResults;
    private final ArrayDeque<Waiting> jobs = new ArrayDeque<>();
    private final ArrayDeque<Unstored> unstored = new ArrayDeque<>();
    private long unstoredNanos;
    private long usualNanos;
    private int shortJobs;

    /** The attempt that the next queued job must follow; 0 while none is taken. */
    private long lastId;

    private record Waiting(Message.Ahead ahead, long since) {}

    private record Unstored(long attemptId, long nanos) {}

    WorkerQueue(boolean storesItsResults) {
        this.storesItsResults = storesItsResults;
    }

    /** The master has answered a READY with this attempt, and so has stored all results before it. */
    void open(long attemptId) {
        lastId = attemptId;
        forgetResultsBefore(attemptId);
    }

    /** Drops the jobs, and ignores those that are on their way. Returns whether it was open. */
    boolean close() {
        boolean wasOpen = lastId != 0;
        lastId = 0;
        jobs.clear();
        return wasOpen;
    }

    void add(Message.Ahead ahead, long now) {
        if (ahead.after() == lastId) {
            lastId = ahead.attempt().id();
            jobs.add(new Waiting(ahead, now));
            forgetResultsBefore(ahead.running());
        }
    }

    boolean isEmpty() {
        return jobs.isEmpty();
    }

    boolean isOverdue(long now) {
        return !jobs.isEmpty() && now - jobs.element().since() > LONGEST_WAIT_NANOS;
    }

    /** Takes account of an attempt that has held the worker for this long. */
    void ended(long attemptId, boolean succeeded, long nanos) {
        usualNanos += (nanos - usualNanos) / (nanos > usualNanos ? 2 : 4);
        shortJobs = succeeded && nanos <= SHORT_NANOS ? Math.min(MOST_JOBS, shortJobs + 1) : shortJobs / 2;
        if (!storesItsResults) {
            unstored.add(new Unstored(attemptId, nanos));
            unstoredNanos += nanos;
        }
    }

    /** Null where there is none, or a crash would repeat too much. */
    Message.@Nullable Ahead next() {
        return jobs.isEmpty() || unstoredNanos > MOST_UNSTORED_NANOS
                ? null
                : jobs.remove().ahead();
    }

    /** It grows with the proof, so that a few quick jobs at the start of a list don't draw many. */
    int wanted() {
        if (shortJobs < SHORT_JOBS_AS_PROOF || usualNanos > SHORT_NANOS) {
            return 0;
        }
        return (int) Math.min(shortJobs, Math.max(storesItsResults ? 1 : 0, WINDOW_NANOS / Math.max(1, usualNanos)));
    }

    private void forgetResultsBefore(long attemptId) {
        while (!unstored.isEmpty() && unstored.element().attemptId() < attemptId) {
            unstoredNanos -= unstored.remove().nanos();
        }
    }
}
