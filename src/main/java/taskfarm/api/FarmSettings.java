package taskfarm.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import taskfarm.workflow.call.StackFiles;

/** The values from a {@link TaskFarmBuilder}. Zero and empty mean "not given". */
record FarmSettings(
        int workers,
        String backend,
        String remote,
        Duration time,
        long heap,
        int stack,
        long seedKey,
        Messages messages,
        Path parentFolder,
        List<String> options) {

    /**
     * Used where the calls' time is unknown. It is enough to balance long calls, and short ones still share JVMs, which
     * take over later stacks.
     */
    private static final int STACKS_PER_WORKER = 16;

    private static final int LIKELY_BATCH_WORKERS = 64;
    private static final long JVM_MEMORY = 256L << 20;

    boolean isLocal() {
        return backend.isEmpty() && remote.isEmpty();
    }

    boolean isRemote() {
        return !remote.isEmpty();
    }

    /** 0 where the batch system decides. */
    int workerLimit() {
        return workers == 0 && isLocal() ? Runtime.getRuntime().availableProcessors() : workers;
    }

    int stacks(int calls) {
        if (stack > 0) {
            return ceiling(calls, stack);
        }
        if (time.isZero()) {
            return (int) Math.min(calls, (long) STACKS_PER_WORKER * likely(workerLimit()));
        }
        int limit = workerLimit();
        int stacks = ceiling(calls, Math.max(1, StackFiles.WORK_PER_JVM.dividedBy(time)));
        // Whole waves, so that no worker is idle in the last.
        return limit == 0 ? stacks : (int) Math.min(calls, (long) ceiling(stacks, limit) * limit);
    }

    /**
     * How far apart the stacks are that one JVM may take over, so that each worker has a share; 0 for none. There is no
     * taking over under {@code --timeout}, since the limit was meant for a job's own calls.
     */
    int stride(int workersOfRun) {
        return stack > 0 || options.stream().anyMatch(word -> word.startsWith("--timeout")) ? 0 : likely(workersOfRun);
    }

    /** The settings of a job with so many calls, as the job file has them. */
    String needs(int calls) {
        return (time.isZero()
                        ? ""
                        : " time=" + time.multipliedBy(calls).plusSeconds(1).toMillis() + "ms")
                + (heap == 0 ? "" : " mem=" + (heap + heap / 4 + JVM_MEMORY) + "b");
    }

    private static int likely(int workers) {
        return workers == 0 ? LIKELY_BATCH_WORKERS : workers;
    }

    private static int ceiling(int dividend, long divisor) {
        return (int) ((dividend + divisor - 1) / divisor);
    }
}
