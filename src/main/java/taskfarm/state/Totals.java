package taskfarm.state;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;

/** What the latest master's attempts add up to. */
public final class Totals {
    private static final int MARKS = 64;
    private static final long MILLIS_BETWEEN_MARKS = 1000;
    private static final long IDLE_MILLIS = 10_000;

    private final long[] markMillis = new long[MARKS];
    private final long[] markCompleted = new long[MARKS];
    private int marks;
    private long attempts;
    private long completed;
    private long successes;
    private long checkpoints;
    private long wallMicros;
    private long longestMicros;
    private int longestSerial;
    private long largestRssKb;
    private int largestSerial;
    private @Nullable Instant lastEvent;

    Totals() {}

    /** Attempts that ended. */
    public long attempts() {
        return attempts;
    }

    public long successes() {
        return successes;
    }

    public long checkpoints() {
        return checkpoints;
    }

    public Duration wall() {
        return Duration.of(wallMicros, ChronoUnit.MICROS);
    }

    public Duration longestWall() {
        return Duration.of(longestMicros, ChronoUnit.MICROS);
    }

    /** 0 where no time was measured. */
    public int longestSerial() {
        return longestSerial;
    }

    public long largestRssKb() {
        return largestRssKb;
    }

    /** 0 where no memory was measured. */
    public int largestSerial() {
        return largestSerial;
    }

    /** Null before the first event that has a time. */
    public @Nullable Instant lastEvent() {
        return lastEvent;
    }

    /** Jobs completed each second, over the last 64 seconds in which any was; 0 where unknown. */
    public double rate() {
        int oldest = marks <= MARKS ? 0 : marks % MARKS;
        long millis = lastEvent == null ? 0 : lastEvent.toEpochMilli() - markMillis[oldest];
        return millis <= 0 ? 0 : (completed - markCompleted[oldest]) * 1000.0 / millis;
    }

    void saw(Instant time) {
        if (lastEvent == null) {
            mark(time.toEpochMilli());
        }
        if (lastEvent == null || time.isAfter(lastEvent)) {
            lastEvent = time;
        }
    }

    /** An attempt starts while no other runs. A pool's idle hours say nothing of its rate, which then begins afresh. */
    void startAlone(Instant time) {
        long millis = time.toEpochMilli();
        if (millis - lastMarkMillis() > IDLE_MILLIS) {
            marks = 0;
            mark(millis);
        }
    }

    void add(Event.Ended ended) {
        saw(ended.time());
        attempts++;
        count(ended.outcome().cause(), 1);
        measure(ended.attempt().serial(), ended.outcome());
        if (ended.verdict() == Event.Verdict.FINAL) {
            completed++;
            long millis = ended.time().toEpochMilli();
            if (millis - lastMarkMillis() >= MILLIS_BETWEEN_MARKS) {
                mark(millis);
            }
        }
    }

    void revoke(Cause cause) {
        count(cause, -1);
    }

    private void count(Cause cause, int change) {
        if (cause == Cause.SUCCESS) {
            successes = Math.max(0, successes + change);
        } else if (cause == Cause.CHECKPOINT) {
            checkpoints = Math.max(0, checkpoints + change);
        }
    }

    private void measure(int serial, Outcome outcome) {
        long took = JobRecord.micros(outcome.wall());
        if (took >= 0) {
            wallMicros += took;
            if (longestSerial == 0 || took > longestMicros) {
                longestMicros = took;
                longestSerial = serial;
            }
        }
        if (outcome.maxRssKb() != null && outcome.maxRssKb() > largestRssKb) {
            largestRssKb = outcome.maxRssKb();
            largestSerial = serial;
        }
    }

    private long lastMarkMillis() {
        return markMillis[(marks - 1) % MARKS];
    }

    private void mark(long millis) {
        markMillis[marks % MARKS] = millis;
        markCompleted[marks % MARKS] = completed;
        marks++;
    }
}
