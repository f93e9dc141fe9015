package taskfarm.batch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.StderrSink;
import taskfarm.os.Threads;

/**
 * The processes, such as {@code srun} or {@code ssh}, that launch a run's agents on other hosts. If the master dies,
 * they must keep running until their agents have cleaned up, so they are detached from its terminal and its pipe.
 */
public final class AgentLaunchers implements AutoCloseable {
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);
    private static final int BUFFER_BYTES = 16_384;
    private static final int TAIL_CHARS = 2000;

    /**
     * The script around each launcher. It runs in a session of its own, out of reach of the terminal's Ctrl-C.
     * {@code tee -p} goes on reading when the master's end of the pipe closes, which would otherwise make srun kill its
     * tasks. The farm recognises a job's processes by their limit on file locks, so {@code ulimit -x} is reset: a
     * launcher is not a job.
     */
    private static final String WRAPPER_SCRIPT =
            "ulimit -S -x hard; \"$@\" 2>&1 | tee -p /dev/null 2>/dev/null; exit \"${PIPESTATUS[0]}\"";

    private final BatchTools tools;
    private final StderrSink stderr;
    private final Listener onExit;
    private final List<Process> processes = new ArrayList<>();
    private final Set<String> released = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Is told when a launcher exits, on that launcher's thread, until {@link #close}. */
    @FunctionalInterface
    public interface Listener {
        /** An end is clean where the launcher exited with 0, as it does when the master has dismissed its agents. */
        void ended(List<String> hosts, boolean clean, String reason);
    }

    AgentLaunchers(BatchTools tools, StderrSink stderr, Listener onExit) {
        this.tools = tools;
        this.stderr = stderr;
        this.onExit = onExit;
    }

    /** Returns at once. The plan is evaluated on another thread, as it may have to query the batch system. */
    AgentLaunchers launch(Supplier<List<AgentLauncher>> plan) {
        Threads.start(
                "launch-plan", () -> plan.get().forEach(launcher -> Threads.start("launcher", () -> run(launcher))));
        return this;
    }

    /** The batch system is about to kill the agents on these hosts, which their launchers need not complain of. */
    public void expectEndOf(List<String> hosts) {
        released.addAll(hosts);
    }

    private void run(AgentLauncher launcher) {
        String program = launcher.words().get(0);
        try {
            List<String> words = AgentLauncher.concat(
                    List.of("setsid", "bash", "--norc", "-c", WRAPPER_SCRIPT, "scheduler"), launcher.words());
            Process process = tools.command(words)
                    .builder()
                    .redirectInput(new File("/dev/null"))
                    .redirectErrorStream(true)
                    .start();
            if (!register(process)) {
                processTree(process).forEach(ProcessHandle::destroyForcibly);
            }
            String outputTail = relay(process.getInputStream(), launcher);
            ended(launcher, process.waitFor(), outputTail);
        } catch (IOException e) {
            onExit.ended(launcher.hosts(), false, "cannot run " + program + ": " + FarmError.reason(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized boolean register(Process process) {
        processes.add(process);
        return !closed;
    }

    private void ended(AgentLauncher launcher, int status, String outputTail) {
        if (closed) {
            return;
        }
        List<AgentLauncher> fallback =
                status == 0 ? List.of() : launcher.fallback().apply(outputTail);
        if (fallback.isEmpty()) {
            String last = outputTail.strip().substring(outputTail.strip().lastIndexOf('\n') + 1);
            String reason = launcher.words().get(0) + " exited with status " + status;
            onExit.ended(launcher.hosts(), status == 0, status == 0 || last.isEmpty() ? reason : reason + ": " + last);
        } else {
            launch(() -> fallback);
        }
    }

    /** Relays the launcher's output to stderr, and returns its last part. */
    private String relay(InputStream output, AgentLauncher launcher) throws IOException {
        StringBuilder outputTail = new StringBuilder();
        RelayedLines relayed = new RelayedLines(lines -> {
            while (stderr.isFull() && !closed) {
                Threads.pause(POLL_INTERVAL);
            }
            stderr.write(
                    Collections.disjoint(released, launcher.hosts())
                            ? lines
                            : Raw.bytes(Raw.of(lines).replaceAll("(?md)^(srun|slurmstepd\\S*|pbs_tmrsh): .*\n", "")));
            outputTail.append(Raw.of(lines)).delete(0, Math.max(0, outputTail.length() - TAIL_CHARS));
        });
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int count; (count = output.read(buffer)) >= 0; ) {
            relayed.feed(Raw.of(Arrays.copyOf(buffer, count)));
        }
        relayed.finish();
        return outputTail.toString();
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
                    .flatMap(process -> processTree(process).stream())
                    .toList();
            started.forEach(process -> process.children().forEach(ProcessHandle::destroy));
            await(started);
            left.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static List<ProcessHandle> processTree(Process process) {
        List<ProcessHandle> tree = new ArrayList<>(process.descendants().toList());
        tree.add(process.toHandle());
        return tree;
    }

    private static boolean await(List<Process> started) {
        long deadline = System.nanoTime() + EXIT_TIMEOUT.toNanos();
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
