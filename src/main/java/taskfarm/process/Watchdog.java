package taskfarm.process;

import java.time.Duration;
import taskfarm.os.Threads;

/**
 * The thread that looks for workers whom a file holds past their timeout or stop. It starts with the first of either.
 * The sampler can't do this, as a process that hangs on a file server can hold up a reader of its {@code /proc} files.
 */
final class Watchdog {
    static final Duration TICK = Duration.ofMillis(500);

    private final Iterable<WorkerSlot> runners;
    private volatile boolean started;
    private volatile boolean closed;

    Watchdog(Iterable<WorkerSlot> runners) {
        this.runners = runners;
    }

    void start() {
        if (!started) {
            startOnce();
        }
    }

    void close() {
        closed = true;
    }

    private synchronized void startOnce() {
        if (!started && !closed) {
            Threads.start("watchdog", this::watch);
            started = true;
        }
    }

    private void watch() {
        while (!closed) {
            for (WorkerSlot runner : runners) {
                runner.relieveIfHeld();
            }
            Threads.pause(TICK);
        }
    }
}
