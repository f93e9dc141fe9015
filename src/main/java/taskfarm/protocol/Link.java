package taskfarm.protocol;

import java.io.IOException;

/** One end of the connection between the master and an agent. Frames arrive whole and in order, or the link fails. */
public interface Link extends AutoCloseable {
    /** The longest frame. MPJ Express changes protocol at 128 KiB, to one that can end the JVM. */
    int MAX_FRAME = 100 * 1024;

    /** Never waits for the other end. Any thread may call it. On a failed link it does nothing. */
    void send(byte[] frame);

    /**
     * Waits for the next frame. One thread calls it. A remote link may join frames that were sent one after the other
     * into one of at most {@link #MAX_FRAME} bytes, so a frame must be a sequence of self-delimiting messages.
     *
     * @throws IOException when the link has failed or either end has closed it
     */
    byte[] receive() throws IOException;

    /**
     * Offers to do without a receiving thread. Where this returns true, {@code take} is called once for each frame that
     * {@link #receive} has ready, never by two threads at once.
     */
    default boolean onArrival(Runnable take) {
        return false;
    }

    /** Call this after {@link #send}, outside any lock, since it may run the other end's {@link #onArrival} handler. */
    default void deliver() {}

    /** Lets what was sent go out, briefly, and frees the link. Any thread may call it, more than once. */
    @Override
    void close();
}
