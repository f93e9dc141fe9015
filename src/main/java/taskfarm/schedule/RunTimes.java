package taskfarm.schedule;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How long successful attempts took, against their {@code time=} and where they had none. */
final class RunTimes {
    private static final int LEAST_SAMPLES = 3;
    private static final int BUCKETS_PER_DOUBLING = 8;

    private final long[] unstated = new long[Long.SIZE * BUCKETS_PER_DOUBLING];
    private long unstatedCount;
    private double statedMillis;
    private double measuredMillis;
    private long statedCount;

    void add(@Nullable Duration stated, Duration measured) {
        if (stated == null) {
            unstated[bucket(measured.toMillis())]++;
            unstatedCount++;
        } else {
            statedMillis += stated.toMillis();
            measuredMillis += measured.toMillis();
            statedCount++;
        }
    }

    /** Measured over stated time. The user's word counts as one job, so that a single odd result doesn't decide. */
    double ratio() {
        if (statedMillis <= 0) {
            return 1;
        }
        return (measuredMillis / statedMillis * statedCount + 1) / (statedCount + 1);
    }

    /** The time in which this share of the jobs without {@code time=} ended, rounded down; 0 where too few have. */
    long quantileMillis(double share) {
        if (unstatedCount < LEAST_SAMPLES) {
            return 0;
        }
        int bucket = 0;
        for (long seen = unstated[0]; seen < share * unstatedCount; seen += unstated[bucket]) {
            bucket++;
        }
        return floor(bucket);
    }

    /** As a floating-point number with three bits of mantissa. */
    private static int bucket(long millis) {
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, millis)) - 4);
        return shift * BUCKETS_PER_DOUBLING + (int) (Math.max(0, millis) >> shift);
    }

    private static long floor(int bucket) {
        int shift = Math.max(0, bucket / BUCKETS_PER_DOUBLING - 1);
        return (bucket - (long) shift * BUCKETS_PER_DOUBLING) << shift;
    }
}
