package taskfarm.farm;

import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Platform;

/**
 * The master's inputs, and the rule that one thread at a time takes a step. That is the master's own thread, except
 * that the thread which brings a local worker's READY steps by itself when it can: a hand-over costs a short job
 * several percent.
 */
final class Inbox {
    private final Deque<Input> inputs = new ConcurrentLinkedDeque<>();
    private final AtomicBoolean stepping = new AtomicBoolean();
    private final Platform platform;
    private final BooleanSupplier step;
    private volatile @Nullable Thread master;
    private volatile boolean open = true;

    /** @param step returns whether more steps are wanted */
    Inbox(Platform platform, BooleanSupplier step) {
        this.platform = platform;
        this.step = step;
    }

    void post(Input input) {
        // That signal puts the latest results in doubt, and behind a backlog it would come too late for the first.
        if (input instanceof Input.Halt halt && halt.fromBatchSystem()) {
            inputs.addFirst(input);
        } else {
            inputs.add(input);
        }
        platform.unpark(master);
    }

    /** Only for a thread that may use every link. */
    void deliver(Input input) {
        inputs.add(input);
        if (master == null || !tryStep() || !open || !inputs.isEmpty()) {
            platform.unpark(master);
        }
    }

    @Nullable
    Input poll() {
        return inputs.poll();
    }

    /** Steps on each input, and at least once each {@code tick}, until no more steps are wanted. */
    void serve(Duration tick) {
        master = Thread.currentThread();
        while (open) {
            if (!tryStep()) {
                platform.park(tick.toNanos()); // The thread that is stepping wakes this one if it leaves any input.
            } else if (open) {
                await(tick);
            }
        }
    }

    /** For the thread that served. */
    void await(Duration limit) {
        if (inputs.isEmpty()) {
            platform.park(limit.toNanos());
        }
    }

    /** False where another thread is stepping. */
    private boolean tryStep() {
        if (!stepping.compareAndSet(false, true)) {
            return false;
        }
        try {
            open = open && step.getAsBoolean();
            return true;
        } finally {
            stepping.set(false);
        }
    }
}
