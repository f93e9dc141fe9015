package taskfarm.api;

import java.io.IOException;
import java.io.NotSerializableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Seeds;
import taskfarm.os.Threads;
import taskfarm.workflow.call.Serialization;
import taskfarm.workflow.call.StackFiles;

/** A farm's maps and submits that are under way. Each has a thread that runs its {@link CallDriver}. */
final class ActiveCalls {
    private static final int SEEDS = 900_000_000;

    private final FarmSettings settings;
    private final FarmWorkspace farmWorkspace;
    private final Thread shutdownHook = new Thread(this::close, "task-farm-close");
    private final AtomicInteger callCount = new AtomicInteger();
    private final Map<Thread, CallGroup<?>> running = new HashMap<>();
    private boolean closed;

    ActiveCalls(FarmSettings settings) {
        this.settings = settings;
        this.farmWorkspace = new FarmWorkspace(settings);
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    /** @param callerObject the object that the caller gave, whose class tells where the caller's classes are */
    <R extends @Nullable Object> CallGroup<R> start(
            Object function,
            Object callerObject,
            List<?> arguments,
            boolean stopsAtError,
            @Nullable Duration waitForWorker) {
        ClassPath.requireLoadable(callerObject.getClass());
        byte[] code = serialized(function, "the function, or something that it captures,");
        int before = callCount.getAndUpdate(count -> (int) (((long) count + arguments.size()) % SEEDS));
        List<CallFuture<R>> all = new ArrayList<>();
        for (Object argument : arguments) {
            int seed = Seeds.of(settings.seedKey(), (before + all.size()) % SEEDS + 1);
            all.add(new CallFuture<>(
                    all.size(), new StackFiles.Call(seed, serialized(argument, "argument " + all.size()))));
        }
        CallGroup<R> calls = new CallGroup<>(code, callerObject.getClass().getClassLoader(), stopsAtError, all);
        launch(calls, new CallDriver(settings, farmWorkspace, calls, waitForWorker));
        return calls;
    }

    void close() {
        Map<Thread, CallGroup<?>> left;
        synchronized (this) {
            closed = true;
            left = new HashMap<>(running);
        }
        left.values().forEach(CallGroup::cancelRest);
        left.keySet().forEach(ActiveCalls::join);
        farmWorkspace.close();
        try {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        } catch (IllegalStateException exiting) {
            // The JVM is exiting, so the hook is running already, perhaps on this very thread.
        }
    }

    private synchronized void launch(CallGroup<?> calls, CallDriver driver) {
        if (closed) {
            throw new IllegalStateException("the farm is closed");
        }
        Thread thread = Threads.unstarted("task-farm", () -> drive(calls, driver));
        running.put(thread, calls);
        thread.start();
    }

    private void drive(CallGroup<?> calls, CallDriver driver) {
        try {
            driver.run();
        } finally {
            calls.end();
            synchronized (this) {
                running.remove(Thread.currentThread());
            }
        }
    }

    /** Defers an interrupt until the thread has ended, so that no jobs are left behind. */
    private static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive() && !thread.equals(Thread.currentThread())) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static byte[] serialized(@Nullable Object value, String what) {
        try {
            return Serialization.of(value);
        } catch (NotSerializableException e) {
            throw new IllegalArgumentException(
                    what + " holds a " + e.getMessage() + ", which is not Serializable; make it so, or leave it out"
                            + " (a lambda that uses a field captures `this`)",
                    e);
        } catch (IOException e) {
            throw new IllegalArgumentException(what + " can't be serialized: " + e, e);
        }
    }
}
