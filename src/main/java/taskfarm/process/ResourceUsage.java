package taskfarm.process;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reaps one attempt's processes, and adds up the CPU time and memory that they used. */
final class ResourceUsage implements AutoCloseable {
    private static final int RUSAGE_THREAD = 1;
    /** A struct rusage begins with these longs: seconds and microseconds of user and system time, and the peak. */
    private static final int MAX_RSS = 4;

    private static final int STATUS = 144;
    /** The kernel's counts of resident pages are approximate. */
    private static final long SLACK_KB = 4096;

    private final NativeBlock block = new NativeBlock(STATUS + Integer.BYTES);
    private final long[] usage = new long[MAX_RSS + 1];
    private long cpuMicros;
    private long peakKb;
    private long jvmPeakKb;

    void reset() {
        cpuMicros = 0;
        peakKb = 0;
    }

    /** As {@code wait4} with {@code WNOHANG}: the id where it has ended, 0 where it runs, -1 where it is no child. */
    int reap(int pid) {
        int result = Libc.wait4(pid, block.address() + STATUS, Libc.WNOHANG, block.address());
        if (result == pid) {
            block.getLongs(0, usage);
            cpuMicros += (usage[0] + usage[2]) * 1_000_000 + usage[1] + usage[3];
            long reportedKb = usage[MAX_RSS];
            if (exceedsJvm(reportedKb)) {
                notePeak(reportedKb);
            }
        }
        return result;
    }

    /** The wait status of the process that was reaped last. */
    int status() {
        return block.bytes().getInt(STATUS);
    }

    void notePeak(long kb) {
        peakKb = Math.max(peakKb, kb);
    }

    Duration cpu() {
        return Duration.ofNanos(cpuMicros * 1000);
    }

    @Nullable
    Long peakKb() {
        return peakKb == 0 ? null : peakKb;
    }

    @Override
    public void close() {
        block.close();
    }

    /** A spawned child starts in the JVM's address space, so a peak no higher than the JVM's may be the JVM's. */
    private boolean exceedsJvm(long kb) {
        if (kb > jvmPeakKb + jvmPeakKb / 8 + SLACK_KB && Libc.getrusage(RUSAGE_THREAD, block.address()) == 0) {
            jvmPeakKb = Math.max(jvmPeakKb, block.bytes().getLong(MAX_RSS * Long.BYTES));
        }
        return kb > jvmPeakKb + jvmPeakKb / 8 + SLACK_KB;
    }
}
