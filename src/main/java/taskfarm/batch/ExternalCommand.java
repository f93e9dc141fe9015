package taskfarm.batch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;

/**
 * Runs a program of the system, such as {@code sbatch} or {@code rsync}. All text is raw. It goes through bash, since
 * {@link ProcessBuilder} garbles whatever isn't ASCII under {@code LC_ALL=C}.
 */
public final class ExternalCommand {
    /** The status of a command that outlasted its limit. */
    public static final int TIMED_OUT = 124;

    private static final int NOT_STARTED = 126;
    private static final String EXPORTS = "SCHEDULER_RAW_EXPORTS";

    private final List<String> words;
    private @Nullable Map<String, String> environment;
    private String directory = "";
    private String input = "";
    private Duration limit = Duration.ofMinutes(1);

    /** How a command ended. One that couldn't start has the status 126 or 127, as in a shell. */
    public record Result(int status, String stdout, String stderr) {
        public boolean succeeded() {
            return status == 0;
        }

        /** What it said about its failure, on one line. */
        public String complaint() {
            String said = (stderr.isBlank() ? stdout : stderr).strip();
            return said.isEmpty()
                    ? "exit status " + status
                    : String.join(" ", said.lines().toList());
        }
    }

    private ExternalCommand(List<String> words) {
        this.words = List.copyOf(words);
    }

    public static ExternalCommand of(List<String> words) {
        return new ExternalCommand(words);
    }

    public static ExternalCommand of(String... words) {
        return of(List.of(words));
    }

    public ExternalCommand in(String workingDirectory) {
        directory = workingDirectory;
        return this;
    }

    /** In place of this process's own environment. Its PATH finds the program. */
    public ExternalCommand environment(Map<String, String> variables) {
        environment = variables;
        return this;
    }

    public ExternalCommand input(String stdin) {
        input = stdin;
        return this;
    }

    /** The default is a minute. After it the command and its children are killed. */
    public ExternalCommand limit(Duration timeLimit) {
        limit = timeLimit;
        return this;
    }

    public Result run() {
        try {
            return await(builder().start());
        } catch (IOException e) {
            return new Result(NOT_STARTED, "", "cannot start " + words.get(0) + ": " + FarmError.reason(e));
        }
    }

    /** For callers that handle the streams and the waiting themselves. The process that it starts is the program. */
    public ProcessBuilder builder() {
        String enter = directory.isEmpty() ? "" : "CDPATH= cd -- " + ShellWords.quote(directory) + " || exit 126; ";
        String exports = "eval \"${" + EXPORTS + "-}\" 2>/dev/null; unset " + EXPORTS + "; ";
        ProcessBuilder builder =
                new ProcessBuilder("/bin/bash", "--norc", "-c", exports + enter + "exec -- " + ShellWords.join(words));
        if (environment != null) {
            fill(builder.environment(), environment);
        }
        return builder;
    }

    /** Values that aren't ASCII travel spelled out in one more variable, as anyone can read a command line. */
    private static void fill(Map<String, String> target, Map<String, String> variables) {
        target.clear();
        variables.forEach((name, value) -> {
            String entry = name + "=" + value;
            if (entry.chars().allMatch(c -> c < 0x80)) {
                target.put(name, value);
            } else {
                target.merge(EXPORTS, "export " + ShellWords.quote(entry) + ";", String::concat);
            }
        });
    }

    private Result await(Process process) {
        long deadline = System.nanoTime() / 1_000_000 + limit.toMillis();
        Future<String> stdout = inBackground(() -> read(process.getInputStream()));
        Future<String> stderr = inBackground(() -> read(process.getErrorStream()));
        Future<String> unused = inBackground(() -> feed(process.getOutputStream()));
        try {
            if (process.waitFor(left(deadline), MILLISECONDS)) {
                return new Result(
                        process.exitValue(),
                        stdout.get(left(deadline), MILLISECONDS),
                        stderr.get(left(deadline), MILLISECONDS));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            // A child that keeps the output open is no different from a command that doesn't end.
        }
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        return new Result(TIMED_OUT, "", words.get(0) + " did not finish in time");
    }

    private static long left(long deadline) {
        return Math.max(1, deadline - System.nanoTime() / 1_000_000);
    }

    private String feed(OutputStream stdin) throws IOException {
        try (stdin) {
            stdin.write(Raw.bytes(input));
            return input;
        }
    }

    private static String read(InputStream output) throws IOException {
        try (output) {
            return Raw.of(output.readAllBytes());
        }
    }

    private static Future<String> inBackground(Callable<String> work) {
        FutureTask<String> task = new FutureTask<>(work);
        Thread thread = new Thread(task, "command-stream");
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
