package taskfarm.batch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;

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

    /** Replaces the environment that the command would inherit. The program is looked up in the new PATH. */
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
        String enter =
                directory.isEmpty() ? "" : "CDPATH= cd -- " + ShellWords.asciiQuote(directory) + " || exit 126; ";
        String exports = "eval \"${" + EXPORTS + "-}\" 2>/dev/null; unset " + EXPORTS + "; ";
        ProcessBuilder builder = new ProcessBuilder(
                "/bin/bash", "--norc", "-c", exports + enter + "exec -- " + ShellWords.asciiJoin(words));
        if (environment != null) {
            fill(builder.environment(), environment);
        }
        return builder;
    }

    /**
     * Variables that aren't ASCII are passed as escaped {@code export} commands in one more variable. They can't go on
     * the command line, which every user can read.
     */
    private static void fill(Map<String, String> target, Map<String, String> variables) {
        target.clear();
        variables.forEach((name, value) -> {
            String entry = name + "=" + value;
            if (entry.chars().allMatch(c -> c < 0x80)) {
                target.put(name, value);
            } else {
                target.merge(EXPORTS, "export " + ShellWords.asciiQuote(entry) + ";", String::concat);
            }
        });
    }

    private Result await(Process process) {
        long deadline = System.nanoTime() + limit.toNanos();
        ByteArrayOutputStream stdout = new ByteArrayOutputStream();
        ByteArrayOutputStream stderr = new ByteArrayOutputStream();
        Thread outReader = copy(process.getInputStream(), stdout);
        Thread errReader = copy(process.getErrorStream(), stderr);
        copy(new ByteArrayInputStream(Raw.bytes(input)), process.getOutputStream());
        // A child that keeps the output open counts as a command that doesn't end.
        Threads.await(outReader, left(deadline));
        Threads.await(errReader, left(deadline));
        if (!outReader.isAlive() && !errReader.isAlive() && hasExited(process, left(deadline))) {
            return new Result(process.exitValue(), Raw.of(stdout.toByteArray()), Raw.of(stderr.toByteArray()));
        }
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        // Its stderr so far may tell what it was waiting for.
        return new Result(TIMED_OUT, "", Raw.of(stderr.toByteArray()) + words.get(0) + " did not finish in time");
    }

    private static boolean hasExited(Process process, Duration patience) {
        try {
            return process.waitFor(patience.toMillis(), MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private static Duration left(long deadline) {
        return Duration.ofNanos(deadline - System.nanoTime());
    }

    private static Thread copy(InputStream from, OutputStream to) {
        return Threads.start("command-stream", () -> {
            try (from;
                    to) {
                from.transferTo(to);
            } catch (IOException closed) {
                // The command has ended or reads no further; its status tells whether that matters.
            }
        });
    }
}
