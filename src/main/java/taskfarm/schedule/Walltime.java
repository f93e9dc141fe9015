package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Closes each host, and stops its attempts, in time before its allocation ends. */
final class Walltime {
    private final HostPool pool;
    private final Dispatcher dispatcher;
    private long nextDue = Deadline.NEVER;
    private long handledUntil = Long.MIN_VALUE;

    Walltime(HostPool pool, Dispatcher dispatcher) {
        this.pool = pool;
        this.dispatcher = dispatcher;
    }

    void watch(HostState host) {
        nextDue = Math.min(nextDue, host.deadline.stopAt);
    }

    long nextDue() {
        return nextDue;
    }

    void reconsider() {
        nextDue = 0;
    }

    /** Returns whether a deadline has passed. */
    boolean update(long now) {
        if (now < nextDue) {
            return false;
        }
        nextDue = Deadline.NEVER;
        for (HostState host : pool.up()) {
            Deadline deadline = host.deadline;
            if (now < deadline.stopAt) {
                watch(host);
                continue;
            }
            if (host.isAway && !host.resultsUntrusted) {
                host.trustedUntil = deadline.stopAt;
            }
            host.resultsUntrusted = true;
            pool.close(host, now);
            dispatcher.stop(host);
            if (now < deadline.killAt) {
                nextDue = Math.min(nextDue, deadline.killAt);
            } else if (deadline.killAt > handledUntil) {
                dispatcher.kill(host);
            }
        }
        handledUntil = now;
        return true;
    }

    /** When one host's jobs are stopped and killed before its allocation ends, in epoch milliseconds. */
    static final class Deadline {
        static final long NEVER = Long.MAX_VALUE;
        /** The time left at the end for KILL to work and for the results to reach the journal. */
        private static final long MARGIN = 5_000;
        /** Batch systems can be told to send their signal a minute or two early. */
        private static final long EARLY_SIGNAL = 150_000;

        /** From here on nothing starts, and what runs is told to stop. */
        final long stopAt;
        /** Where the allocation is too short for the whole grace, what still runs is killed here. */
        final long killAt;

        private final long nearAt;
        private final long joinedAt;

        Deadline(@Nullable Instant end, long joinedAt, Duration grace) {
            this.joinedAt = joinedAt;
            if (end == null) {
                stopAt = NEVER;
                killAt = NEVER;
                nearAt = NEVER;
                return;
            }
            long span = Math.max(0, end.toEpochMilli() - joinedAt);
            long over = end.toEpochMilli() - Math.min(MARGIN, span / 20);
            boolean graceFits = grace.toMillis() <= span / 2;
            stopAt = over - (graceFits ? grace.toMillis() : span / 4);
            killAt = graceFits ? NEVER : over;
            nearAt = Math.min(stopAt, end.toEpochMilli() - Math.min(EARLY_SIGNAL, span / 10));
        }

        Deadline movedTo(@Nullable Instant end, Duration grace) {
            return new Deadline(end, joinedAt, grace);
        }

        /** The time that the host has had for jobs in all. */
        long span() {
            return isKnown() ? stopAt - joinedAt : NEVER;
        }

        boolean isKnown() {
            return stopAt != NEVER;
        }

        /** Whether a signal or a loss at this time is best explained by the allocation's end. */
        boolean isNear(long now) {
            return now >= nearAt;
        }

        boolean hasAThirdLeft(long now) {
            return stopAt - now >= (stopAt - joinedAt) / 3;
        }
    }
}
