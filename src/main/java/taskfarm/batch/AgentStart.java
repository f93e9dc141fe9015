package taskfarm.batch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.StderrSink;
import taskfarm.os.Threads;

/** The launchers of a run's agents. Should the master die, they live on until their agents have cleaned up. */
public final class AgentStart implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(20);
    private static final int BUFFER_BYTES = 16_384;
    private static final int REMEMBERED_CHARS = 2000;

    /**
     * Runs in a session of its own, out of reach of the terminal's Ctrl-C. {@code tee -p} goes on reading when the
     * master's end of the pipe closes, at which srun would kill its tasks. The limit on locks is how the farm knows
     * its jobs, and a launcher is none.
     */
    private static final String SHELTER =
            "ulimit -S -x hard; \"$@\" 2>&1 | tee -p /dev/null 2>/dev/null; exit \"${PIPESTATUS[0]}\"";

    private final Tools tools;
    private final StderrSink stderr;
    private final Listener gone;
    private final List<Process> processes = new ArrayList<>();
    private volatile boolean closed;

    /** Hears of a launcher's end, on that launcher's thread, until {@link #close}. */
    @FunctionalInterface
    public interface Listener {
        /** @param clean whether it exited with 0, as it does when the master has dismissed its agents */
        void ended(List<String> hosts, boolean clean, String reason);
    }

    AgentStart(Tools tools, StderrSink stderr, Listener gone) {
        this.tools = tools;
        this.stderr = stderr;
        this.gone = gone;
    }

    /** Returns at once, as the plan may have to ask the batch system. */
    AgentStart launch(Supplier<List<Launcher>> plan) {
        Threads.start(
                "launch-plan", () -> plan.get().forEach(launcher -> Threads.start("launcher", () -> run(launcher))));
        return this;
    }

    private void run(Launcher launcher) {
        String program = launcher.words().get(0);
        try {
            List<String> words =
                    Launcher.concat(List.of("setsid", "bash", "--norc", "-c", SHELTER, "scheduler"), launcher.words());
            Process process = tools.command(words)
                    .builder()
                    .redirectInput(new File("/dev/null"))
                    .redirectErrorStream(true)
                    .start();
            if (!register(process)) {
                family(process).forEach(ProcessHandle::destroyForcibly);
            }
            String said = relay(process.getInputStream());
            ended(launcher, process.waitFor(), said);
        } catch (IOException e) {
            gone.ended(launcher.hosts(), false, "cannot run " + program + ": " + FarmError.reason(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized boolean register(Process process) {
        processes.add(process);
        return !closed;
    }

    private void ended(Launcher launcher, int status, String said) {
        if (closed) {
            return;
        }
        List<Launcher> instead = status == 0 ? List.of() : launcher.instead().apply(said);
        if (instead.isEmpty()) {
            String last = said.strip().substring(said.strip().lastIndexOf('\n') + 1);
            String reason = launcher.words().get(0) + " exited with status " + status;
            gone.ended(launcher.hosts(), status == 0, status == 0 || last.isEmpty() ? reason : reason + ": " + last);
        } else {
            launch(() -> instead);
        }
    }

    /** Passes the output on, and returns its end. */
    private String relay(InputStream output) throws IOException {
        StringBuilder said = new StringBuilder();
        RelayedLines relayed = new RelayedLines(lines -> {
            while (stderr.isFull() && !closed) {
                Threads.pause(LOOK_AGAIN);
            }
            stderr.write(lines);
            said.append(Raw.of(lines)).delete(0, Math.max(0, said.length() - REMEMBERED_CHARS));
        });
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int count; (count = output.read(buffer)) >= 0; ) {
            relayed.feed(Raw.of(Arrays.copyOf(buffer, count)));
        }
        relayed.finish();
        return said.toString();
    }

    /** Call it once the agents have been told to stop. Waits briefly for their launchers, then ends them. */
    @Override
    public void close() {
        List<Process> started;
        synchronized (this) {
            closed = true;
            started = List.copyOf(processes);
        }
        if (!await(started)) {
            List<ProcessHandle> left = started.stream()
                    .filter(Process::isAlive)
                    .flatMap(process -> family(process).stream())
                    .toList();
            started.forEach(process -> process.children().forEach(ProcessHandle::destroy));
            await(started);
            left.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static List<ProcessHandle> family(Process process) {
        List<ProcessHandle> family = new ArrayList<>(process.descendants().toList());
        family.add(process.toHandle());
        return family;
    }

    private static boolean await(List<Process> started) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            for (Process process : started) {
                if (!process.waitFor(deadline - System.nanoTime(), NANOSECONDS)) {
                    return false;
                }
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
