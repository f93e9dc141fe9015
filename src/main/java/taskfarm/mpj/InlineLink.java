package taskfarm.mpj;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;
import xdev.ProcessID;

/**
 * One end of the link in the farm's own smpdev world. It has no receiving thread: the thread that sends a frame then
 * acts as the other rank, and receives it. That spares each message a hand-over between threads.
 */
final class InlineLink implements Link {
    /** After this many frames a new thread takes over, so that other senders can't keep a worker from its job. */
    private static final int MAX_INLINE_FRAMES = 64;

    private final RankGroup group;
    private final ProcessID identity;
    private final Rank rank;
    private final Inbox ownInbox;
    private final Inbox peerInbox;
    private final byte[] buffer = new byte[MAX_FRAME];

    /** Counts the frames that wait at one end, and runs that end's handler for each. */
    static final class Inbox {
        private final AtomicInteger waiting = new AtomicInteger();
        private final AtomicBoolean busy = new AtomicBoolean();
        private volatile @Nullable Runnable handler;

        /** If another thread is already running the handler, that thread handles the new frames too. */
        private void drain(long most) {
            Runnable current = handler;
            for (long taken = 0; current != null && waiting.get() > 0; taken++) {
                if (taken == most) {
                    Threads.start("carrier", () -> drain(Long.MAX_VALUE));
                    return;
                }
                if (!busy.compareAndSet(false, true)) {
                    return;
                }
                try {
                    if (waiting.get() > 0) {
                        waiting.decrementAndGet();
                        current.run();
                    }
                } finally {
                    busy.set(false);
                }
            }
        }
    }

    /** Must be called on the thread that has just initialized the rank. */
    InlineLink(RankGroup group, Rank rank, Inbox ownInbox, Inbox peerInbox) {
        this.group = group;
        this.identity = group.getID();
        this.rank = rank;
        this.ownInbox = ownInbox;
        this.peerInbox = peerInbox;
    }

    @Override
    public synchronized void send(byte[] frame) {
        group.setProcessID(identity);
        rank.post(frame, 1 - rank.number());
        peerInbox.waiting.incrementAndGet();
    }

    @Override
    public byte[] receive() {
        group.setProcessID(identity);
        return Arrays.copyOf(buffer, rank.receive(buffer, 1 - rank.number()));
    }

    @Override
    public boolean onArrival(Runnable handler) {
        ownInbox.handler = handler;
        ownInbox.drain(MAX_INLINE_FRAMES);
        return true;
    }

    @Override
    public void deliver() {
        peerInbox.drain(MAX_INLINE_FRAMES);
    }

    /** The world ends with the JVM. */
    @Override
    public void close() {}
}
