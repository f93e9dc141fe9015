package taskfarm.mpj;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Threads;
import taskfarm.protocol.Link;
import xdev.ProcessID;

/**
 * One end of the link in our own smpdev world. It has no receiving thread: whoever has sent a frame then acts as the
 * other rank, and receives it. A worker so takes its READY to the master and comes back with its next job, where three
 * hand-overs between threads would cost a short job a tenth of its time.
 */
final class InlineLink implements Link {
    /** A worker has a job of its own to get back to, however many others keep sending. */
    private static final int MOST_FOR_OTHERS = 64;

    private final RankGroup group;
    private final ProcessID identity;
    private final Rank rank;
    private final Arrivals here;
    private final Arrivals there;
    private final byte[] buffer = new byte[MAX_FRAME];

    /** The frames that wait at one end, and what takes them. */
    static final class Arrivals {
        private final AtomicInteger waiting = new AtomicInteger();
        private final AtomicBoolean busy = new AtomicBoolean();
        private volatile @Nullable Runnable take;

        /** Where another thread is at it already, that one takes the new frames too. */
        private void take(long most) {
            Runnable taker = take;
            for (long taken = 0; taker != null && waiting.get() > 0; taken++) {
                if (taken == most) {
                    Threads.start("carrier", () -> take(Long.MAX_VALUE));
                    return;
                }
                if (!busy.compareAndSet(false, true)) {
                    return;
                }
                try {
                    if (waiting.get() > 0) {
                        waiting.decrementAndGet();
                        taker.run();
                    }
                } finally {
                    busy.set(false);
                }
            }
        }
    }

    /** On the thread that has just initialized the rank. */
    InlineLink(RankGroup group, Rank rank, Arrivals here, Arrivals there) {
        this.group = group;
        this.identity = group.getID();
        this.rank = rank;
        this.here = here;
        this.there = there;
    }

    @Override
    public synchronized void send(byte[] frame) {
        group.setProcessID(identity);
        rank.post(frame, 1 - rank.number());
        there.waiting.incrementAndGet();
    }

    @Override
    public byte[] receive() {
        group.setProcessID(identity);
        return Arrays.copyOf(buffer, rank.receive(buffer, 1 - rank.number()));
    }

    @Override
    public boolean onArrival(Runnable take) {
        here.take = take;
        here.take(MOST_FOR_OTHERS);
        return true;
    }

    @Override
    public void deliver() {
        there.take(MOST_FOR_OTHERS);
    }

    /** The world ends with the JVM. */
    @Override
    public void close() {}
}
