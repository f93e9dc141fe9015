package taskfarm.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What a builder was told. Zero and empty mean "not given". */
record Settings(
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

    /** A JVM takes a few tenths of a second to start, which is a few percent of this. */
    private static final Duration STACK_TIME = Duration.ofSeconds(10);
    /** Where the calls' time is unknown: enough to even out the workers, and few enough for the shortest calls. */
    private static final int STACKS_PER_WORKER = 4;

    /** With so many calls for each worker, stacks differ little, and half as many do. */
    private static final int CALLS_THAT_EVEN_OUT = 1000;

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
        int limit = workerLimit();
        if (time.isZero()) {
            int likely = limit == 0 ? LIKELY_BATCH_WORKERS : limit;
            int each = calls / likely >= CALLS_THAT_EVEN_OUT ? STACKS_PER_WORKER / 2 : STACKS_PER_WORKER;
            return (int) Math.min(calls, (long) each * likely);
        }
        int stacks = ceiling(calls, Math.max(1, STACK_TIME.dividedBy(time)));
        // Whole waves, so that no worker is idle in the last.
        return limit == 0 ? stacks : (int) Math.min(calls, (long) ceiling(stacks, limit) * limit);
    }

    /** The settings of a job with so many calls, as the job file has them. */
    String needs(int calls) {
        return (time.isZero()
                        ? ""
                        : " time=" + time.multipliedBy(calls).plusSeconds(1).toMillis() + "ms")
                + (heap == 0 ? "" : " mem=" + (heap + heap / 4 + JVM_MEMORY) + "b");
    }

    private static int ceiling(int dividend, long divisor) {
        return (int) ((dividend + divisor - 1) / divisor);
    }
}
