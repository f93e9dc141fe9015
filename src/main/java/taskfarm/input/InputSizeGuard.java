package taskfarm.input;

import taskfarm.os.Units;
import taskfarm.os.UserError;

/** Refuses an input that is too long for the heap, such as an endless pipe, while there is still memory to say so. */
final class InputSizeGuard {
    /** Ten for each job that a list may have, as comments and empty lines take no memory. */
    private static final int MAX_LINES = 10 * JobFile.MAX_JOBS;

    private final Runtime jvm = Runtime.getRuntime();
    /** With less than a tenth left, the collector would take minutes to give up. */
    private final long reserve = freeMemory() / 10;

    void check(long bytes, int lines) {
        if (lines > MAX_LINES) {
            throw new UserError("more than the limit of 100 million lines; check what writes them");
        }
        if (bytes > jvm.maxMemory() || isFull()) {
            throw new UserError("more lines than fit in the farm's memory, whose limit is "
                    + Units.size(jvm.maxMemory()) + "; split the list, or allow more, as in SCHEDULER_JAVA_OPTS=-Xmx"
                    + (((2 * jvm.maxMemory()) >> 30) + 1) + "g");
        }
    }

    private boolean isFull() {
        if (freeMemory() >= reserve) {
            return false;
        }
        jvm.gc();
        // The margin keeps the next collection some way off.
        return freeMemory() < reserve + reserve / 2;
    }

    private long freeMemory() {
        return jvm.maxMemory() - jvm.totalMemory() + jvm.freeMemory();
    }
}
