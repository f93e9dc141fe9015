package taskfarm.cli;

import java.time.Duration;
import taskfarm.farm.Master;
import taskfarm.job.ExitStatus;
import taskfarm.job.Signal;

/** Passes requests to stop on to the master. Only a second Ctrl-C cuts the grace short: TERM often comes twice. */
final class Halts {
    /** A wrapper such as {@code timeout} forwards one Ctrl-C a second time, within this. */
    private static final Duration ECHO = Duration.ofMillis(300);

    private final Master master;
    private final Grounds grounds;
    private int requests;
    private long haltedAt;

    Halts(Master master, Grounds grounds) {
        this.master = master;
        this.grounds = grounds;
    }

    void signal(int signal) {
        halt(signal, grounds.mayHaveSent(signal));
    }

    void cancel() {
        halt(Signal.TERM, false);
    }

    synchronized boolean hasCome() {
        return requests > 0;
    }

    private synchronized void halt(int signal, boolean fromBatchSystem) {
        if (requests > 0 && (signal != Signal.INT || System.nanoTime() - haltedAt <= ECHO.toNanos())) {
            return;
        }
        haltedAt = System.nanoTime();
        if (++requests > 2) {
            // A worker may be stuck opening a named pipe, or a file on a hung server. The guardian sees to any job.
            Main.exit(ExitStatus.ofSignal(signal));
        }
        if (requests == 1 && signal == Signal.INT) {
            Console.say("stopping the jobs; another Ctrl-C kills them at once");
        }
        master.halt(signal, fromBatchSystem);
    }
}
