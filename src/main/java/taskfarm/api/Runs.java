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
import taskfarm.workflow.call.CallStack;
import taskfarm.workflow.call.Serialized;

/** A farm's maps and submits that are under way, each with a thread that sees it through. */
final class Runs {
    private static final int SEEDS = 900_000_000;

    private final Settings settings;
    private final Site site;
    private final Thread atExit = new Thread(this::close, "task-farm-close");
    private final AtomicInteger given = new AtomicInteger();
    private final Map<Thread, Calls<?>> running = new HashMap<>();
    private boolean closed;

    Runs(Settings settings) {
        this.settings = settings;
        this.site = new Site(settings);
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    /** @param own the object that the caller gave, whose class tells where the caller's classes are */
    <R extends @Nullable Object> Calls<R> start(
            Object function, Object own, List<?> arguments, boolean stopsAtError, @Nullable Duration waitForWorker) {
        ClassPath.requireLoadable(own.getClass());
        byte[] code = serialized(function, "the function, or something that it captures,");
        int before = given.getAndUpdate(count -> (int) (((long) count + arguments.size()) % SEEDS));
        List<Pending<R>> all = new ArrayList<>();
        for (Object argument : arguments) {
            int seed = Seeds.of(settings.seedKey(), (before + all.size()) % SEEDS + 1);
            all.add(new Pending<>(
                    all.size(), new CallStack.Call(seed, serialized(argument, "argument " + all.size()))));
        }
        Calls<R> calls = new Calls<>(code, own.getClass().getClassLoader(), stopsAtError, all);
        launch(calls, new Driver(settings, site, calls, waitForWorker));
        return calls;
    }

    void close() {
        Map<Thread, Calls<?>> left;
        synchronized (this) {
            closed = true;
            left = new HashMap<>(running);
        }
        left.values().forEach(Calls::cancelRest);
        left.keySet().forEach(Runs::join);
        site.close();
        try {
            Runtime.getRuntime().removeShutdownHook(atExit);
        } catch (IllegalStateException exiting) {
            // The hook runs, or is this.
        }
    }

    private synchronized void launch(Calls<?> calls, Driver driver) {
        if (closed) {
            throw new IllegalStateException("the farm is closed");
        }
        Thread thread = Threads.unstarted("task-farm", () -> drive(calls, driver));
        running.put(thread, calls);
        thread.start();
    }

    private void drive(Calls<?> calls, Driver driver) {
        try {
            driver.run();
        } finally {
            calls.end();
            synchronized (this) {
                running.remove(Thread.currentThread());
            }
        }
    }

    /** An interrupt must not leave jobs behind, so it is put off. */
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
            return Serialized.of(value);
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
