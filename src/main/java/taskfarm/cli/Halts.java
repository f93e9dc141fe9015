package taskfarm.cli;

import java.time.Duration;
import taskfarm.farm.Master;
import taskfarm.job.Signal;

/** Passes requests to stop on to the master. Only a second Ctrl-C cuts the grace short: TERM often comes twice. */
final class Halts {
    /** A wrapper such as {@code timeout} forwards one Ctrl-C a second time, within this. */
    private static final Duration ECHO = Duration.ofMillis(300);

    private final Master master;
    private final boolean inBatchJob;
    private boolean halted;
    private long haltedAt;

    Halts(Master master, boolean inBatchJob) {
        this.master = master;
        this.inBatchJob = inBatchJob;
    }

    void signal(int signal) {
        halt(signal, inBatchJob && signal != Signal.INT && signal != Signal.HUP);
    }

    void cancel() {
        halt(Signal.TERM, false);
    }

    private synchronized void halt(int signal, boolean fromBatchSystem) {
        if (!halted || (signal == Signal.INT && System.nanoTime() - haltedAt > ECHO.toNanos())) {
            if (!halted && signal == Signal.INT) {
                Console.say("stopping the jobs; another Ctrl-C kills them at once");
            }
            halted = true;
            haltedAt = System.nanoTime();
            master.halt(signal, fromBatchSystem);
        }
    }
}
