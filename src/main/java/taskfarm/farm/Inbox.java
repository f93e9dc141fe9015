package taskfarm.farm;

import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The master's inputs, and the rule that one thread at a time takes a step. That is the master's own thread, except
 * that the thread which brings a local worker's READY steps by itself when it can: a hand-over costs a short job
 * several percent.
 */
final class Inbox {
    private final Deque<Input> inputs = new ConcurrentLinkedDeque<>();
    private final Lock stepping = new ReentrantLock();
    private final BooleanSupplier step;
    private volatile @Nullable Thread master;
    private boolean open = true;

    /** @param step returns whether more steps are wanted */
    Inbox(BooleanSupplier step) {
        this.step = step;
    }

    void post(Input input) {
        // That signal puts the latest results in doubt, and behind a backlog it would come too late for the first.
        if (input instanceof Input.Halt halt && halt.fromBatchSystem()) {
            inputs.addFirst(input);
        } else {
            inputs.add(input);
        }
        LockSupport.unpark(master);
    }

    /** Only for a thread that may use every link. */
    void deliver(Input input) {
        inputs.add(input);
        if (master == null || !stepping.tryLock() || !stepAndUnlock()) {
            LockSupport.unpark(master);
        }
    }

    @Nullable
    Input poll() {
        return inputs.poll();
    }

    /** Steps on each input, and at least once each {@code tick}, until no more steps are wanted. */
    void serve(Duration tick) {
        master = Thread.currentThread();
        for (stepping.lock(); stepAndUnlock(); stepping.lock()) {
            await(tick);
        }
    }

    /** For the thread that served. */
    void await(Duration limit) {
        if (inputs.isEmpty()) {
            LockSupport.parkNanos(limit.toNanos());
        }
    }

    private boolean stepAndUnlock() {
        try {
            open = open && step.getAsBoolean();
            return open;
        } finally {
            stepping.unlock();
        }
    }
}
