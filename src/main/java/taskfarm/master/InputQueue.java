package taskfarm.master;

import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Platform;

/** What other threads post for the master's step. Only the master's thread takes from it. */
final class InputQueue {
    private final Deque<MasterInput> inputs = new ConcurrentLinkedDeque<>();
    private final Platform platform;
    private volatile @Nullable Thread master;

    InputQueue(Platform platform) {
        this.platform = platform;
    }

    void post(MasterInput input) {
        // A batch system's signal withdraws the latest results, and behind a backlog it would miss the oldest of them.
        if (input instanceof MasterInput.Halt halt && halt.fromBatchSystem()) {
            inputs.addFirst(input);
        } else {
            inputs.add(input);
        }
        platform.unpark(master);
    }

    @Nullable
    MasterInput poll() {
        return inputs.poll();
    }

    /** Waits for an input, but no longer than the limit. */
    void await(Duration limit) {
        master = Thread.currentThread();
        if (inputs.isEmpty()) {
            platform.park(limit.toNanos());
        }
    }
}
