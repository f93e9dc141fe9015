package taskfarm.master;

import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;

/**
 * The master's queue of inputs, and the rule that one thread at a time takes a step.
 *
 * <p>That thread is the master's own, with one short cut: a worker on the master's host that has just sent READY takes
 * the step itself, in {@link #stepAfter}. It then has its next job without waiting for another thread to wake, which
 * would cost a short job several percent. Nothing else depends on the short cut.
 */
final class InputQueue {
    /** A worker also steps for others that came meanwhile, but not for so long that its own next job suffers. */
    private static final int MOST_STEPS_OF_A_WORKER = 3;

    private final Deque<MasterInput> inputs = new ConcurrentLinkedDeque<>();
    private final AtomicBoolean stepping = new AtomicBoolean();
    private final AtomicInteger workersAboutToStep = new AtomicInteger();
    private final Platform platform;
    private final BooleanSupplier step;
    private volatile @Nullable Thread master;
    private volatile boolean open = true;

    /** @param step returns whether more steps are wanted */
    InputQueue(Platform platform, BooleanSupplier step) {
        this.platform = platform;
        this.step = step;
    }

    void post(MasterInput input) {
        // A batch system's signal withdraws the latest results, and behind a backlog it would miss the oldest of them.
        if (input instanceof MasterInput.Halt halt && halt.fromBatchSystem()) {
            inputs.addFirst(input);
        } else {
            inputs.add(input);
        }
        if (workersAboutToStep.get() == 0) {
            platform.unpark(master);
        }
    }

    /** Only for a thread that may use every link, and that has no job to watch while the journal stalls a step. */
    void stepAfter(Runnable send) {
        workersAboutToStep.incrementAndGet();
        try {
            send.run();
        } finally {
            workersAboutToStep.decrementAndGet();
        }
        for (int steps = 0; master != null && open && steps < MOST_STEPS_OF_A_WORKER && !inputs.isEmpty(); steps++) {
            if (!tryStep()) {
                return; // The thread that is stepping looks for further input when it has done.
            }
        }
        if (!open || !inputs.isEmpty()) {
            platform.unpark(master);
        }
    }

    @Nullable
    MasterInput poll() {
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

    /** Only for the thread that called {@link #serve}. */
    void await(Duration limit) {
        if (inputs.isEmpty()) {
            platform.park(limit.toNanos());
        }
    }

    /** Returns false where another thread is stepping. */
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
