package taskfarm.process;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/**
 * Runs one worker's attempts, one at a time, on that worker's own thread. The thread's working directory becomes that
 * of its latest job, so it must use no relative path.
 *
 * <p>The thread opens the job's files itself, so a named pipe or a hung file server can block it for ever. Nothing but
 * the JVM's death ends some of those waits, so a stuck thread is abandoned, and a new one replaces it.
 */
public final class WorkerSlot implements JobProcesses.Slot, AutoCloseable {
    /** Abandoned runners keep their descriptors. With this many, only a stop abandons another, not a timeout. */
    static final int MAX_ABANDONED_RUNNERS = 4;

    private final Supervisor supervisor;
    private AttemptRunner runner;
    private @Nullable Launch running;
    private @Nullable Consumer<Outcome> replacement;
    private int abandonedRunners;
    private boolean closed;

    WorkerSlot(Supervisor supervisor) {
        this.supervisor = supervisor;
        this.runner = new AttemptRunner(supervisor);
    }

    @Override
    public @Nullable Outcome run(Launch launch, AttemptListener listener, Consumer<Outcome> replacement) {
        AttemptRunner callersRunner = begin(launch, replacement);
        if (callersRunner == null) {
            return Outcome.of(Cause.STOPPED, ExitReason.STOPPED);
        }
        Outcome outcome;
        boolean replaced;
        try {
            outcome = callersRunner.attempt(launch, listener);
        } finally {
            replaced = end(callersRunner);
        }
        return replaced ? null : outcome;
    }

    @Override
    public synchronized void stop(int signal) {
        runner.stop(signal);
        if (running != null) {
            runner.wake();
            supervisor.watchdog().start();
        }
    }

    @Override
    public synchronized void reset() {
        if (!closed) {
            runner.forgetStop();
        }
    }

    /** From any thread; an attempt in progress is killed. */
    @Override
    public synchronized void close() {
        closed = true;
        stop(Signal.KILL);
        if (running == null) {
            runner.close();
        }
    }

    synchronized boolean isRunning() {
        return running != null;
    }

    /** On the watchdog's thread, at each of its ticks. */
    synchronized void replaceIfStuck() {
        Consumer<Outcome> takeOver = replacement;
        int signal = runner.stopSignal();
        Outcome outcome = running == null
                ? null
                : runner.abandonIfStuck(abandonedRunners < MAX_ABANDONED_RUNNERS ? running.timeout() : null);
        if (outcome != null && takeOver != null) {
            running = null;
            countAbandonedRunners(1);
            runner = new AttemptRunner(supervisor);
            runner.stop(signal);
            Threads.start("worker-replacement", () -> takeOver.accept(outcome));
        }
    }

    private synchronized @Nullable AttemptRunner begin(Launch launch, Consumer<Outcome> takeOver) {
        if (runner.stopSignal() != 0 && !launch.startsNothing()) {
            return null;
        }
        if (launch.timeout() != null) {
            supervisor.watchdog().start();
        }
        running = launch;
        replacement = takeOver;
        return runner;
    }

    /** Returns whether the calling thread has been replaced. */
    private synchronized boolean end(AttemptRunner callersRunner) {
        boolean replaced = callersRunner != runner;
        if (replaced) {
            countAbandonedRunners(-1);
        } else {
            running = null;
        }
        if (replaced || closed) {
            callersRunner.close();
        }
        return replaced;
    }

    private void countAbandonedRunners(int change) {
        abandonedRunners += change;
        supervisor.countAbandonedRunners(change);
    }
}
