package taskfarm.cli;

import java.util.function.IntConsumer;
import taskfarm.job.Signal;
import taskfarm.process.ThisProcess;

/** The signals that ask a farm to end. Batch systems warn with USR1 or USR2, which would otherwise kill the JVM. */
final class Signals {
    private Signals() {}

    static void handle(IntConsumer handler) {
        for (int signal : new int[] {Signal.TERM, Signal.INT, Signal.HUP, Signal.USR1, Signal.USR2}) {
            ThisProcess.onSignal(signal, handler);
        }
    }
}
