package taskfarm.mpj;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;

/**
 * A link over a two-rank niodev world: sealed frames one way, and credits for them back.
 *
 * <p>niodev takes in whatever comes, read or not, until direct memory runs out. So the sender stops at a window of
 * unanswered bytes, and the reader sends a credit for each quarter of it that it has read. Credits have an MPI tag of
 * their own, so that each direction flows whether or not anybody reads the other.
 */
final class NioLink implements Link {
    private static final int FRAMES = 0;
    private static final int CREDITS = 1;
    private static final int CREDIT = 128 * 1024;
    private static final int WINDOW = 4 * CREDIT;

    /** What a frame counts in the window besides its bytes: niodev's own record of it. */
    private static final int OVERHEAD = 256;

    private static final Duration FLUSH_LIMIT = Duration.ofSeconds(1);

    private final NioWorld world;
    private final Outbox outbox = new Outbox();
    private final Thread sender = Threads.unstarted("link-sender", this::sendAll);
    private final AtomicReference<@Nullable String> endReason = new AtomicReference<>();

    // Used only by the sender thread.
    private final Seal framesOut;
    private final Seal creditsIn;
    private int unacknowledged;

    // Used only by the receiving thread.
    private final Seal framesIn;
    private final Seal creditsOut;
    private final byte[] buffer = new byte[MAX_FRAME + Seal.LENGTH];
    private int uncredited;

    private NioLink(NioWorld world, AuthenticatedSocket in, AuthenticatedSocket out) {
        this.world = world;
        framesOut = out.handshake().seal("frames");
        creditsOut = out.handshake().seal("credits");
        framesIn = in.handshake().seal("frames");
        creditsIn = in.handshake().seal("credits");
    }

    /** Takes over both connections, and closes them if it fails. */
    static NioLink open(int rank, AuthenticatedSocket in, AuthenticatedSocket out, Duration limit) throws IOException {
        NioLink link = new NioLink(NioWorld.open(rank, in.channel(), out.channel(), limit), in, out);
        link.sender.start();
        return link;
    }

    @Override
    public void send(byte[] frame) {
        if (frame.length > MAX_FRAME) {
            fail("a frame of " + frame.length + " bytes is longer than the limit of " + MAX_FRAME);
        } else if (!outbox.add(frame)) {
            fail("the other end has left " + (Outbox.CAPACITY >> 20) + " MiB unread");
        }
    }

    @Override
    public byte[] receive() throws IOException {
        if (endReason.get() == null) {
            try {
                byte[] frame = framesIn.open(buffer, world.receive(buffer, FRAMES));
                credit(frame.length + Seal.LENGTH + OVERHEAD);
                return frame;
            } catch (IOException e) {
                fail(e.getMessage());
            }
        }
        throw new IOException(endReason.get());
    }

    @Override
    public void close() {
        endReason.compareAndSet(null, "the link was closed");
        outbox.close();
        boolean interrupted = Thread.interrupted();
        try {
            sender.join(FLUSH_LIMIT.toMillis()); // What the sender has written, the kernel delivers without us.
        } catch (InterruptedException e) {
            interrupted = true;
        }
        tearDown();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void credit(int bytes) {
        for (uncredited += bytes; uncredited >= CREDIT; uncredited -= CREDIT) {
            byte[] credit = new byte[Seal.LENGTH];
            creditsOut.apply(credit);
            world.send(credit, CREDITS);
        }
    }

    private void sendAll() {
        try {
            byte[] frame;
            while ((frame = outbox.take()) != null && awaitWindow()) {
                framesOut.apply(frame);
                world.send(frame, FRAMES);
                unacknowledged += frame.length + OVERHEAD;
            }
        } catch (IOException e) {
            fail(e.getMessage());
        } catch (InterruptedException tornDown) {
            Thread.currentThread().interrupt();
        }
        outbox.discard();
    }

    /** False if the other end has gone. That is not yet the link's end: its last frames may still wait to be read. */
    private boolean awaitWindow() throws IOException {
        for (; unacknowledged >= WINDOW; unacknowledged -= CREDIT) {
            byte[] credit = new byte[Seal.LENGTH];
            try {
                creditsIn.open(credit, world.receive(credit, CREDITS));
            } catch (NioWorld.Ended gone) {
                return false;
            }
        }
        return true;
    }

    private void fail(@Nullable String reason) {
        endReason.compareAndSet(null, reason == null ? "the link failed" : reason);
        tearDown();
    }

    private void tearDown() {
        outbox.discard();
        world.close();
        sender.interrupt();
    }

    /** The frames that wait for the sender thread, which joins as many as fit into one frame. */
    static final class Outbox {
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
}
