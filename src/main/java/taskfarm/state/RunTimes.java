package taskfarm.state;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Estimates run times from successful attempts: as a ratio to {@code time=} for jobs that state one, and from a
 * histogram for the others.
 */
public final class RunTimes {
    private static final int LEAST_SAMPLES = 3;
    private static final double SHORT_SHARE = 0.1;
    private static final int BUCKETS_PER_DOUBLING = 8;

    private final long[] unstated = new long[Long.SIZE * BUCKETS_PER_DOUBLING];
    private final long[] unstatedSums = new long[unstated.length];
    private long unstatedCount;
    private long shortMillis;
    private long countForNextShort = LEAST_SAMPLES;
    private double statedMillis;
    private double measuredMillis;
    private long statedCount;

    void add(@Nullable Duration stated, Duration measured) {
        if (stated == null) {
            unstated[bucket(measured.toMillis())]++;
            unstatedSums[bucket(measured.toMillis())] += measured.toMillis();
            unstatedCount++;

        } else {
            statedMillis += stated.toMillis();
            measuredMillis += measured.toMillis();
            statedCount++;
        }
    }

    /** Measured over stated time. The first results count only in part, so that a single odd one doesn't decide. */
    public double ratio() {
        if (statedMillis <= 0) {
            return 1;
        }
        double ratio = Math.max(1, measuredMillis) / statedMillis;
        return statedCount < LEAST_SAMPLES ? Math.pow(ratio, (double) statedCount / LEAST_SAMPLES) : ratio;
    }

    /** The time in which the quickest tenth of the jobs without {@code time=} ended; 0 where too few have. */
    public long shortMillis() {
        if (unstatedCount >= countForNextShort) {
            shortMillis = floor(bucketAt(SHORT_SHARE));
            countForNextShort = unstatedCount + (unstatedCount < 64 ? 1 : 64);
        }
        return shortMillis;
    }

    /** The time in which this share of the jobs without {@code time=} ended, roughly; null where too few have. */
    public @Nullable Duration quantile(double share) {
        int bucket = bucketAt(share);
        return unstatedCount < LEAST_SAMPLES ? null : Duration.ofMillis(unstatedSums[bucket] / unstated[bucket]);
    }

    private int bucketAt(double share) {
        int bucket = 0;
        for (long seen = unstated[0]; seen < share * unstatedCount; seen += unstated[bucket]) {
            bucket++;
        }
        return bucket;
    }

    /** Buckets are logarithmic, like a floating-point number with three bits of mantissa. */
    private static int bucket(long millis) {
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, millis)) - 4);
        return shift * BUCKETS_PER_DOUBLING + (int) (Math.max(0, millis) >> shift);
    }

    private static long floor(int bucket) {
        int shift = Math.max(0, bucket / BUCKETS_PER_DOUBLING - 1);
        return (bucket - (long) shift * BUCKETS_PER_DOUBLING) << shift;
    }

    void walk(Image image) {
        image.of(unstated);
        image.of(unstatedSums);
        unstatedCount = image.of(unstatedCount);
        shortMillis = image.of(shortMillis);
        countForNextShort = image.of(countForNextShort);
        statedMillis = image.of(statedMillis);
        measuredMillis = image.of(measuredMillis);
        statedCount = image.of(statedCount);
    }
}
