package taskfarm.process;

import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;
import taskfarm.os.Threads;

/** The JVM's own threads and clocks. */
public final class SystemPlatform implements Platform {
    public static final Platform INSTANCE = new SystemPlatform();

    private SystemPlatform() {}

    @Override
    public Thread start(String name, Runnable work) {
        return Threads.start(name, work);
    }

    @Override
    public Instant instant() {
        return Instant.now();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void park(long nanos) {
        if (nanos == Long.MAX_VALUE) {
            LockSupport.park();
        } else {
            LockSupport.parkNanos(nanos);
        }
    }

    @Override
    public void unpark(@Nullable Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    public void favourThisThread() {
        TimeSlice.shorten();
    }
}
