package taskfarm.process;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.os.ProcessStatus;

/**
 * Notices an attempt that keeps more threads busy than it has cores. It reads a file for each thread, so it looks ever
 * more rarely. Processes with one busy thread don't count, as a pipeline has several and no setting would change that.
 */
final class ThreadSampler {
    private static final long FIRST_LOOK = Duration.ofMillis(100).toNanos();

    /** A program's start, or a collector or compiler beside it, keeps threads busy for a moment. */
    private static final int LOOKS_IN_A_ROW = 4;

    private final int cores;
    private long nextLook = FIRST_LOOK;
    private int streak;

    record Busy(int threads, int processes) {}

    ThreadSampler(int cores) {
        this.cores = Math.max(1, cores);
    }

    /** Returns the counts once, when too many threads have been busy in several looks in a row; otherwise null. */
    @Nullable
    Busy look(List<ProcessStatus> members, long ageNanos) {
        if (ageNanos < nextLook || streak == LOOKS_IN_A_ROW) {
            return null;
        }
        nextLook = ageNanos + ageNanos / 3;
        int threads = 0;
        int processes = 0;
        for (ProcessStatus member : members) {
            int runnable = member.runnableThreads();
            threads += runnable > 1 ? runnable : 0;
            processes += runnable > 1 ? 1 : 0;
        }
        streak = threads >= 2 * cores ? streak + 1 : 0;
        return streak == LOOKS_IN_A_ROW ? new Busy(threads, processes) : null;
    }
}
