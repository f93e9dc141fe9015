package taskfarm.process;

import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;

/**
 * The kernel's OOM killer ends the largest process when a host or a control group runs out of memory. Among small jobs
 * that would be the farm's own JVM, so this class makes jobs the preferred victims, and counts the kills.
 */
final class OomKiller {
    /** The highest adjustment, which any user may set, and with which even the smallest job ranks above the JVM. */
    private static final byte[] FIRST_TO_GO = Raw.bytes("1000");

    /** With less than this for each worker, jobs could fill the memory before they are 20 ms old. */
    private static final long TIGHT_BYTES = 256 << 20;

    private final String counter;
    private final long limit;
    private volatile long lastCount;

    OomKiller(ControlGroups groups) {
        counter = groups.oomCounter();
        limit = groups.memory();
        count();
    }

    boolean isTightFor(int workers) {
        return limit > 0 && limit < workers * TIGHT_BYTES;
    }

    /** Makes the process a preferred victim. Children that it starts from now on inherit that. */
    static void prefer(int pid) {
        try (NativeBlock name = new NativeBlock(32)) {
            int file = Libc.open(name.putString("/proc/" + pid + "/oom_score_adj"), Libc.O_WRONLY | Libc.O_CLOEXEC, 0);
            if (file >= 0) {
                Libc.write(file, FIRST_TO_GO, FIRST_TO_GO.length);
                Libc.close(file);
            }
        }
    }

    /** The result of the last {@link #count}, so that starting an attempt needn't read a file. */
    long lastCount() {
        return lastCount;
    }

    long count() {
        long count = ProcFiles.number(ProcFiles.read(counter), "oom_kill", 10);
        lastCount = count;
        return count;
    }
}
