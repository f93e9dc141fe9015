package taskfarm.process;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/**
 * Runs one worker's attempts, one at a time, on a thread that is that worker's own. The thread's working directory
 * becomes that of its latest job, so it must use no relative path.
 *
 * <p>That thread opens the job's files itself, where a named pipe or a hung file server can hold it for ever. Nothing
 * but the JVM's death ends some of those waits, so the thread is then given up, and a new one relieves it.
 */
public final class WorkerSlot implements JobProcesses.Slot, AutoCloseable {
    /** Each keeps its descriptors, so with this many that have not come back, only a stop gives up another. */
    static final int MOST_HELD_SHIFTS = 4;

    private final Supervisor supervisor;
    private AttemptRunner shift;
    private @Nullable Launch running;
    private @Nullable Consumer<Outcome> relief;
    private int heldShifts;
    private boolean closed;

    WorkerSlot(Supervisor supervisor) {
        this.supervisor = supervisor;
        this.shift = new AttemptRunner(supervisor);
    }

    @Override
    public @Nullable Outcome run(Launch launch, Runnable stillRunning, Consumer<Outcome> relief) {
        AttemptRunner own = begin(launch, relief);
        if (own == null) {
            return Outcome.of(Cause.STOPPED, ExitReason.STOPPED);
        }
        Outcome outcome;
        boolean relieved;
        try {
            outcome = own.attempt(launch, stillRunning);
        } finally {
            relieved = end(own);
        }
        return relieved ? null : outcome;
    }

    @Override
    public synchronized void stop(int signal) {
        shift.stop(signal);
        if (running != null) {
            shift.wake();
            supervisor.watchdog().start();
        }
    }

    @Override
    public synchronized void reset() {
        if (!closed) {
            shift.forgetStop();
        }
    }

    /** From any thread; an attempt in progress is killed. */
    @Override
    public synchronized void close() {
        closed = true;
        stop(Signal.KILL);
        if (running == null) {
            shift.close();
        }
    }

    synchronized boolean isRunning() {
        return running != null;
    }

    /** On the watchdog's thread, at each of its ticks. */
    synchronized void relieveIfHeld() {
        Consumer<Outcome> takeOver = relief;
        int signal = shift.stopSignal();
        Outcome outcome =
                running == null ? null : shift.giveUpIfHeld(heldShifts < MOST_HELD_SHIFTS ? running.timeout() : null);
        if (outcome != null && takeOver != null) {
            running = null;
            countHeldShifts(1);
            shift = new AttemptRunner(supervisor);
            shift.stop(signal);
            Threads.start("worker-relief", () -> takeOver.accept(outcome));
        }
    }

    private synchronized @Nullable AttemptRunner begin(Launch launch, Consumer<Outcome> takeOver) {
        if (shift.stopSignal() != 0) {
            return null;
        }
        if (launch.timeout() != null) {
            supervisor.watchdog().start();
        }
        running = launch;
        relief = takeOver;
        return shift;
    }

    /** Whether the thread has been relieved. */
    private synchronized boolean end(AttemptRunner own) {
        boolean relieved = own != shift;
        if (relieved) {
            countHeldShifts(-1);
        } else {
            running = null;
        }
        if (relieved || closed) {
            own.close();
        }
        return relieved;
    }

    private void countHeldShifts(int change) {
        heldShifts += change;
        supervisor.countHeldShifts(change);
    }
}
