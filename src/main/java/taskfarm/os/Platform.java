package taskfarm.os;

import java.time.Duration;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Threads and time, for the loops of the master and the agents. They wait and tell the time only through this, so that
 * the simulation can run them unchanged on a fake clock. A thread must not wait here while it holds a lock.
 */
public interface Platform extends InstantSource {
    /** Starts a daemon thread. */
    Thread start(String name, Runnable work);

    /** As {@link System#nanoTime}. */
    long nanoTime();

    /** Waits until {@link #unpark}, for at most this long. It may return early. */
    void park(long nanos);

    /** Ends the thread's present or next {@link #park}. */
    void unpark(@Nullable Thread thread);

    /** Lets this thread, which works in short bursts, run as soon as it wakes. */
    void favourThisThread();

    /** Waits the whole time, whatever wakes the thread. */
    default void sleep(Duration time) {
        long end = nanoTime() + time.toNanos();
        for (long left = time.toNanos(); left > 0; left = end - nanoTime()) {
            park(left);
        }
    }
}
