package taskfarm.sim;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import taskfarm.os.Platform;
import taskfarm.protocol.Link;

/** One end of a link in memory. Frames arrive whole and in order, after the delay that the link has at the time. */
final class MemoryLink implements Link {
    private static final byte[] CLOSED = {};

    private final VirtualTime time;
    private final Platform owner;
    private final boolean inOneJvm;
    private final Deque<byte[]> underWay = new ArrayDeque<>();
    private final Deque<byte[]> arrived = new ArrayDeque<>();
    private MemoryLink other;
    private Duration delay = Duration.ofNanos(100_000);
    private Thread receiver;
    private Runnable take;
    private boolean taking;
    private boolean cut;
    private boolean closed;

    private MemoryLink(VirtualTime time, Platform owner, boolean inOneJvm) {
        this.time = time;
        this.owner = owner;
        this.inOneJvm = inOneJvm;
    }

    /** The first one's end. Within one JVM the sender delivers its own frames, as on the real local link. */
    static MemoryLink between(VirtualTime time, Platform one, Platform another) {
        MemoryLink end = new MemoryLink(time, one, one == another);
        end.other = new MemoryLink(time, another, one == another);
        end.other.other = end;
        return end;
    }

    MemoryLink otherEnd() {
        return other;
    }

    void delay(Duration eachWay) {
        delay = eachWay;
        other.delay = eachWay;
    }

    /** Holds what is on its way to this end, as TCP does in a partition. */
    void cutInbound() {
        cut = true;
    }

    void cut() {
        cutInbound();
        other.cutInbound();
    }

    void mend() {
        for (MemoryLink end : List.of(this, other)) {
            end.cut = false;
            while (!end.underWay.isEmpty()) {
                end.arrive();
            }
        }
    }

    /** The connection fails at both ends, and the frames on their way are lost. */
    void drop() {
        underWay.clear();
        other.underWay.clear();
        close();
        other.close();
    }

    @Override
    public void send(byte[] frame) {
        if (closed) {
            return;
        }
        if (inOneJvm) {
            other.arrived.add(frame);
        } else {
            other.underWay.add(frame);
            time.in(delay, other::arrive);
        }
    }

    @Override
    public byte[] receive() throws IOException {
        receiver = Thread.currentThread();
        while (arrived.isEmpty() && !closed) {
            owner.park(Long.MAX_VALUE);
        }
        if (closed || arrived.peek() == CLOSED) {
            throw new IOException("the connection closed");
        }
        return arrived.remove();
    }

    @Override
    public boolean onArrival(Runnable taker) {
        if (inOneJvm) {
            take = taker;
            takeArrived();
        }
        return inOneJvm;
    }

    @Override
    public void deliver() {
        other.takeArrived();
    }

    @Override
    public void close() {
        if (!inOneJvm) {
            send(CLOSED);
            closed = true;
            owner.unpark(receiver);
        }
    }

    private void arrive() {
        if (!cut && !underWay.isEmpty()) {
            arrived.add(underWay.remove());
            owner.unpark(receiver);
        }
    }

    private void takeArrived() {
        while (take != null && !taking && !arrived.isEmpty()) {
            taking = true;
            take.run();
            taking = false;
        }
    }
}
