package taskfarm.agent;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;
import taskfarm.protocol.Message;

/**
 * What an agent's workers tell the master, in the order in which they say it. A worker that goes on with a queued job
 * leaves its READY here, and a thread of its own sends all that has gathered every few milliseconds. Short jobs thus
 * share a frame, a step of the master and a write to the journal.
 */
final class Outbox {
    static final Duration PERIOD = Duration.ofMillis(20);

    private final Consumer<List<Message>> master;
    private final Platform platform;
    private final BooleanSupplier checkQueues;
    private final Object sending = new Object();
    private List<Entry> waiting = new ArrayList<>();
    private volatile @Nullable Thread sender;
    private volatile boolean ticks;

    private record Entry(Message message, long nanoTime) {}

    /** @param checkQueues is called each period, and returns whether any worker still has a queue */
    Outbox(Consumer<List<Message>> master, Platform platform, BooleanSupplier checkQueues) {
        this.master = master;
        this.platform = platform;
        this.checkQueues = checkQueues;
    }

    /** It goes out within a period. */
    synchronized void add(Message message) {
        waiting.add(new Entry(message, platform.nanoTime()));
    }

    void send(Message message) {
        add(message);
        flush();
    }

    void flush() {
        synchronized (sending) {
            List<Entry> entries = take();
            List<Message> messages = new ArrayList<>(entries.size());
            long now = platform.nanoTime();
            for (Entry entry : entries) {
                messages.add(
                        entry.message() instanceof Message.Ready ready && ready.wentOn() != null
                                ? new Message.Ready(
                                        ready.attemptId(),
                                        ready.outcome(),
                                        ready.wanted(),
                                        Duration.ofNanos(now - entry.nanoTime()))
                                : entry.message());
            }
            if (!messages.isEmpty()) {
                master.accept(messages);
            }
        }
    }

    /** Called by one thread, after it has queued a job. The sender sleeps while no worker has a queue. */
    void keepTicking() {
        if (sender == null) {
            sender = platform.start("outbox", this::tick);
        } else if (!ticks) {
            platform.unpark(sender);
        }
    }

    private synchronized List<Entry> take() {
        List<Entry> entries = waiting;
        waiting = new ArrayList<>();
        return entries;
    }

    private void tick() {
        while (true) {
            ticks = false;
            boolean anyQueue = checkQueues.getAsBoolean();
            ticks = anyQueue;
            flush();
            if (!anyQueue) {
                platform.park(Long.MAX_VALUE);
            }
            platform.sleep(PERIOD);
        }
    }
}
