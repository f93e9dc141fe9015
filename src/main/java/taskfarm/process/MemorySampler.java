package taskfarm.process;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;

/**
 * The one thread that measures the memory of a supervisor's longer jobs. It samples a job less often as the job gets
 * older, and rests between rounds long enough to stay within a fixed share of a core, however many jobs there are.
 */
final class MemorySampler {
    private static final long MIN_INTERVAL = Duration.ofMillis(30).toNanos();
    private static final long MAX_INTERVAL_WITH_LIMIT = Duration.ofMillis(200).toNanos();
    private static final long MAX_INTERVAL = Duration.ofSeconds(5).toNanos();
    private static final long LONGEST_REST = Duration.ofSeconds(10).toNanos();
    /** How much rest may be saved up for a burst of work. */
    private static final long CREDIT = Duration.ofSeconds(20).toNanos();

    private static final int REST_PER_WORK = 250;
    private static final int CLOCK_THREAD_CPUTIME_ID = 3;

    private final Map<AttemptMonitor, AtomicLong> due = new ConcurrentHashMap<>();
    private final Orphans orphans;
    private final Guardian guardian;
    private @Nullable Thread thread;
    private volatile boolean closed;
    private volatile long restUntil = System.nanoTime() - CREDIT;

    MemorySampler(Orphans orphans, Guardian guardian) {
        this.orphans = orphans;
        this.guardian = guardian;
    }

    synchronized void watch(AttemptMonitor attempt) {
        long now = System.nanoTime();
        due.put(attempt, new AtomicLong(now));
        if (thread == null) {
            thread = Threads.start("sampler", this::run);
        } else if (now - restUntil > 0) {
            LockSupport.unpark(thread);
        }
    }

    void forget(AttemptMonitor attempt) {
        due.remove(attempt);
    }

    synchronized void close() {
        closed = true;
        if (thread != null) {
            LockSupport.unpark(thread);
        }
    }

    private void run() {
        try (NativeBlock time = new NativeBlock(2 * Long.BYTES)) {
            long worked = 0;
            while (!closed) {
                long next = round();
                long now = System.nanoTime();
                long total = cpuNanos(time);
                long owed = Math.max(restUntil - now, -CREDIT) + (total - worked) * REST_PER_WORK;
                worked = total;
                restUntil = now + Math.min(owed, LONGEST_REST);
                LockSupport.parkNanos(Math.max(next - now, restUntil - now));
                while (!closed && restUntil - System.nanoTime() > 0) {
                    LockSupport.parkNanos(restUntil - System.nanoTime());
                }
            }
        }
    }

    /** Samples the attempts that are due or nearly due, and returns the time of the next round. */
    private long round() {
        long now = System.nanoTime();
        long wait = MAX_INTERVAL;
        for (Map.Entry<AttemptMonitor, AtomicLong> entry : due.entrySet()) {
            AttemptMonitor attempt = entry.getKey();
            long maxInterval = attempt.hasMemoryLimit() ? MAX_INTERVAL_WITH_LIMIT : MAX_INTERVAL;
            long interval = Math.max(MIN_INTERVAL, Math.min(maxInterval, attempt.ageNanos() / 2));
            long left = entry.getValue().get() - now;
            if (left < interval / 4) {
                attempt.sample();
                entry.getValue().set(now + interval);
                left = interval;
            }
            wait = Math.min(wait, left);
        }
        orphans.reapUnclaimed();
        guardian.replaceIfKilled();
        return now + wait;
    }

    private static long cpuNanos(NativeBlock time) {
        Libc.clockGettime(CLOCK_THREAD_CPUTIME_ID, time.address());
        return time.bytes().getLong(0) * 1_000_000_000 + time.bytes().getLong(Long.BYTES);
    }
}
