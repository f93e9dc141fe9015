package taskfarm.mpj;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import taskfarm.protocol.Link;

/** The frames that wait for a link's sender thread, which takes as many at a time as fit into one. */
final class Outbox {
    static final int CAPACITY = 32 << 20;

    /** Roughly what a queued frame takes of the heap besides its bytes. */
    private static final int OVERHEAD = 32;

    private final Queue<byte[]> frames = new ArrayDeque<>();
    private int size;
    private boolean closed;

    /** False if there is no room. A closed outbox drops the frame. */
    synchronized boolean add(byte[] frame) {
        if (closed) {
            return true;
        }
        if (size + frame.length + OVERHEAD > CAPACITY) {
            return false;
        }
        frames.add(frame);
        size += frame.length + OVERHEAD;
        notifyAll();
        return true;
    }

    /** Waits for frames and joins them, with room for a seal at the end. Null once it is closed and empty. */
    byte @Nullable [] take() throws InterruptedException {
        List<byte[]> batch = new ArrayList<>();
        int length = moveTo(batch);
        if (batch.isEmpty()) {
            return null;
        }
        ByteBuffer joined = ByteBuffer.allocate(length + Seal.LENGTH);
        for (byte[] frame : batch) {
            joined.put(frame);
        }
        return joined.array();
    }

    /** Takes no more frames; those it has can still be taken out. */
    synchronized void close() {
        closed = true;
        notifyAll();
    }

    synchronized void discard() {
        frames.clear();
        close();
    }

    private synchronized int moveTo(List<byte[]> batch) throws InterruptedException {
        while (frames.isEmpty() && !closed) {
            wait();
        }
        int length = 0;
        while (!frames.isEmpty() && length + frames.element().length <= Link.MAX_FRAME) {
            byte[] frame = frames.remove();
            batch.add(frame);
            length += frame.length;
            size -= frame.length + OVERHEAD;
        }
        return length;
    }
}
