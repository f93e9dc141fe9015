package taskfarm.schedule;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;

/** A job in a {@link Lane}, with what it needs to be a node of the lane's {@link JobTree}. */
final class WaitingJob {
    final JobRecord record;
    /** Its {@code time=} in milliseconds; 0 for none. */
    final long time;
    /** Its {@code mem=}, after any doubling. */
    final long memory;

    @Nullable
    WaitingJob left;

    @Nullable
    WaitingJob right;

    long leastMemory;
    int size;
    /** How many hosts are keeping room for it. */
    int reservations;

    WaitingJob(JobRecord record, long memory) {
        this.record = record;
        this.time = timeOf(record);
        this.memory = memory;
    }

    static long timeOf(JobRecord record) {
        Duration stated = record.job.needs().time();
        return stated == null ? 0 : Math.max(1, stated.toMillis());
    }

    /** The longest {@code time=} first, then file order. */
    boolean precedes(WaitingJob other) {
        if (time != other.time) {
            return time > other.time;
        }
        Job mine = record.job;
        Job theirs = other.record.job;
        return mine.line() != theirs.line() ? mine.line() < theirs.line() : mine.serial() < theirs.serial();
    }

    boolean is(@Nullable WaitingJob other) {
        return other != null && record.equals(other.record);
    }
}
