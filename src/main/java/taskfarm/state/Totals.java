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
    private static final int SAMPLES = 64;
    private static final long MILLIS_BETWEEN_SAMPLES = 1000;
    private static final long IDLE_MILLIS = 10_000;

    private final long[] sampleMillis = new long[SAMPLES];
    private final long[] sampleCompleted = new long[SAMPLES];
    private int samples;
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
        int oldest = samples <= SAMPLES ? 0 : samples % SAMPLES;
        long millis = lastEvent == null ? 0 : lastEvent.toEpochMilli() - sampleMillis[oldest];
        return millis <= 0 ? 0 : (completed - sampleCompleted[oldest]) * 1000.0 / millis;
    }

    void noteTime(Instant time) {
        if (lastEvent == null) {
            sample(time.toEpochMilli());
        }
        if (lastEvent == null || time.isAfter(lastEvent)) {
            lastEvent = time;
        }
    }

    /**
     * Called when an attempt starts while no other runs. After an idle time, as under {@code --stay}, the rate is
     * measured afresh.
     */
    void startAfterIdle(Instant time) {
        long millis = time.toEpochMilli();
        if (millis - lastSampleMillis() > IDLE_MILLIS) {
            samples = 0;
            sample(millis);
        }
    }

    void add(Event.Ended ended) {
        noteTime(ended.time());
        attempts++;
        count(ended.outcome().cause(), 1);
        measure(ended.attempt().serial(), ended.outcome());
        if (ended.verdict() == Event.Verdict.FINAL) {
            completed++;
            long millis = ended.time().toEpochMilli();
            if (millis - lastSampleMillis() >= MILLIS_BETWEEN_SAMPLES) {
                sample(millis);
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

    private long lastSampleMillis() {
        return sampleMillis[(samples - 1) % SAMPLES];
    }

    private void sample(long millis) {
        sampleMillis[samples % SAMPLES] = millis;
        sampleCompleted[samples % SAMPLES] = completed;
        samples++;
    }

    void walk(Image image) {
        image.of(sampleMillis);
        image.of(sampleCompleted);
        samples = image.of(samples);
        attempts = image.of(attempts);
        completed = image.of(completed);
        successes = image.of(successes);
        checkpoints = image.of(checkpoints);
        wallMicros = image.of(wallMicros);
        longestMicros = image.of(longestMicros);
        longestSerial = image.of(longestSerial);
        largestRssKb = image.of(largestRssKb);
        largestSerial = image.of(largestSerial);
        long millis = image.of(lastEvent == null ? -1 : lastEvent.toEpochMilli());
        lastEvent = image.loads() && millis >= 0 ? Instant.ofEpochMilli(millis) : lastEvent;
    }
}
