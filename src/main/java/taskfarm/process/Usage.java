package taskfarm.process;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reaps one attempt's processes, and adds up the CPU time and memory that they used. */
final class Usage implements AutoCloseable {
    private static final int RUSAGE_THREAD = 1;
    private static final int MAX_RSS = 32;
    private static final int STATUS = 144;
    /** The kernel's counts of resident pages are approximate. */
    private static final long SLACK_KB = 4096;

    private final NativeBlock block = new NativeBlock(STATUS + Integer.BYTES);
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
            ByteBuffer usage = block.bytes();
            cpuMicros += (usage.getLong(0) + usage.getLong(16)) * 1_000_000 + usage.getLong(8) + usage.getLong(24);
            long reportedKb = usage.getLong(MAX_RSS);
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

    /** A child begins in the JVM's memory, so a reported peak that is no higher than the JVM's says nothing. */
    private boolean exceedsJvm(long kb) {
        if (kb > jvmPeakKb + jvmPeakKb / 8 + SLACK_KB && Libc.getrusage(RUSAGE_THREAD, block.address()) == 0) {
            jvmPeakKb = Math.max(jvmPeakKb, block.bytes().getLong(MAX_RSS));
        }
        return kb > jvmPeakKb + jvmPeakKb / 8 + SLACK_KB;
    }
}
