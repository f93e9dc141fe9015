package taskfarm.master;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.function.IntConsumer;
import taskfarm.os.ExitStatus;
import taskfarm.os.Notices;
import taskfarm.os.Signal;
import taskfarm.os.Threads;

/** Passes signals and {@code cancel} on to the master. Only a second Ctrl-C cuts the grace short, as TERM often comes twice. */
final class StopEscalation {
    /** A wrapper such as {@code timeout} forwards one Ctrl-C a second time, within this. */
    private static final Duration ECHO = Duration.ofMillis(300);

    private final Master master;
    private final HostAllocation allocation;
    private final Notices notices;
    private final IntConsumer abort;
    private int requests;
    private long haltedAt;

    /** @param abort ends this process at once, with the status that it is given */
    StopEscalation(Master master, HostAllocation allocation, Notices notices, IntConsumer abort) {
        this.notices = notices;
        this.abort = abort;
        this.master = master;
        this.allocation = allocation;
    }

    void signal(int signal) {
        halt(signal, allocation.mayHaveSent(signal));
    }

    void cancel(int signal) {
        halt(signal, false);
    }

    synchronized boolean anyHasCome() {
        return requests > 0;
    }

    private synchronized void halt(int signal, boolean fromBatchSystem) {
        if (requests > 0 && (signal != Signal.INT || System.nanoTime() - haltedAt <= ECHO.toNanos())) {
            return;
        }
        haltedAt = System.nanoTime();
        if (++requests > 2) {
            // A worker may be stuck opening a named pipe, or a file on a hung server. The guardian sees to any job.
            abort.accept(ExitStatus.ofSignal(signal));
        }
        if (requests == 1 && signal == Signal.INT) {
            notices.note("stopping the jobs; another Ctrl-C kills them at once");
        }
        master.halt(signal, fromBatchSystem);
    }

    /** MPJ Express's own starter passes no signal on, but the pipe that is this JVM's stdin closes when it dies. */
    void watchStarter() {
        Threads.start("starter-watch", () -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException closed) {
                // That means the same as the end of the stream.
            }
            signal(Signal.TERM);
        });
    }
}
