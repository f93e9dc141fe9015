package taskfarm.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import taskfarm.os.Shell;

/** A scratch folder in which a test runs the built distribution, as a user would. Register it as an extension. */
public final class Farm implements BeforeEachCallback, AfterEachCallback {
    public static final Path HOME =
            Path.of(System.getProperty("scheduler.home", "target/dist")).toAbsolutePath();
    public static final String SCHEDULER = HOME.resolve("bin/scheduler").toString();
    public static final Duration PATIENCE = Duration.ofMinutes(2);

    public final Map<String, String> environment = new HashMap<>();
    private final List<Process> started = new ArrayList<>();
    private Path scratch;
    private Path directory;

    public record Result(int status, String out, String err) {}

    /** A command that is still running. */
    public record Running(Process process, Path outFile, Path errFile) {
        public String out() {
            return text(outFile);
        }

        public String err() {
            return text(errFile);
        }

        public void signal(String name) {
            kill(name, process.pid());
        }

        public Result finish() {
            try {
                if (!process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                    throw new AssertionError("still running; its stderr:\n" + err());
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            return new Result(process.exitValue(), out(), err());
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        scratch = Files.createTempDirectory("farm").toRealPath();
        directory = Files.createDirectory(scratch.resolve("work"));
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        if (scratch == null) {
            return; // An earlier extension has skipped the test.
        }
        for (Process process : started) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
        new ProcessBuilder("sh", "-c", "chmod -R u+rwx \"$0\"; rm -rf \"$0\"", scratch.toString())
                .start()
                .waitFor();
    }

    /** The launch directory. */
    public Path directory() {
        return directory;
    }

    public Path path(String name) {
        return directory.resolve(name);
    }

    public Path write(String name, String text) {
        try {
            Files.createDirectories(path(name).getParent());
            return Files.writeString(path(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An executable bash script. */
    public Path script(String name, String body) {
        Path script = write(name, "#!/bin/bash\n" + body + "\n");
        if (!script.toFile().setExecutable(true, false)) {
            throw new AssertionError("can't make " + script + " executable");
        }
        return script;
    }

    /** Returns the {@code JAVA_HOME} of a Java that writes the file {@code launched}, and then starts a second late. */
    public Path slowJava() {
        String java = Shell.quote(System.getProperty("java.home") + "/bin/java");
        script("slow/bin/java", "[[ $* == *-version ]] || { echo >launched; sleep 1; }; exec " + java + " \"$@\"");
        return path("slow");
    }

    /** Empty where the file is missing. */
    public String read(String name) {
        return text(path(name));
    }

    public boolean exists(String name) {
        return Files.exists(path(name));
    }

    /** Runs {@code scheduler} with these words. */
    public Result run(String... words) {
        return start(words).finish();
    }

    public Running start(String... words) {
        List<String> command = new ArrayList<>(List.of(SCHEDULER));
        command.addAll(List.of(words));
        return startCommand(command);
    }

    /** Runs a bash line, with the distribution's {@code bin} on PATH. */
    public Result bash(String line) {
        return startCommand(List.of("bash", "-c", line)).finish();
    }

    public Running startCommand(List<String> command) {
        try {
            Path out = Files.createTempFile(scratch, "out", "");
            Path err = Files.createTempFile(scratch, "err", "");
            // Maven may have been started in the background, where INT is ignored.
            List<String> words = new ArrayList<>(List.of("env", "--default-signal=INT,HUP,TERM"));
            words.addAll(command);
            ProcessBuilder builder = new ProcessBuilder(words)
                    .directory(directory.toFile())
                    .redirectInput(new File("/dev/null"))
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile());
            builder.environment().keySet().removeIf(name -> name.matches("(SLURM|PBS|LSB|SGE|SCHEDULER)_.*"));
            builder.environment().put("PATH", HOME.resolve("bin") + ":" + System.getenv("PATH"));
            builder.environment()
                    .put("XDG_CACHE_HOME", HOME.resolveSibling("test-cache").toString());
            // Outside the test cluster, a SLURM command then fails at once, and looks for no controller in DNS.
            builder.environment().put("SLURM_CONF", "/dev/null");
            builder.environment().putAll(environment);
            Process process = builder.start();
            started.add(process);
            return new Running(process, out, err);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What {@code scheduler WORDS} prints, which must be JSON. */
    public JsonNode json(String... words) {
        Result result = run(words);
        try {
            return new ObjectMapper().readValue(result.out(), JsonNode.class);
        } catch (IOException e) {
            throw new AssertionError("not JSON: " + result, e);
        }
    }

    /** One column of the results of {@code jobs.txt}. */
    public List<String> column(String name) {
        List<String> values = new ArrayList<>();
        json("results", "jobs.txt", "--format", "json")
                .forEach(row -> values.add(row.get(name).asText()));
        return values;
    }

    public void awaitFile(String name) {
        until(name + " has a line", () -> read(name).contains("\n"));
    }

    /** Waits until the process whose pid is in this file has ended. */
    public void awaitGone(String pidFile) {
        until("the process in " + pidFile + " has ended", () -> !isAlive(pidFile));
    }

    public boolean isAlive(String pidFile) {
        String stat = text(Path.of("/proc", Long.valueOf(read(pidFile).strip()).toString(), "stat"));
        return !stat.isEmpty() && !stat.contains(") Z ");
    }

    public static void until(String what, Callable<Boolean> condition) {
        await(what)
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .until(condition);
    }

    public static void kill(String signal, long pid) {
        try {
            new ProcessBuilder("bash", "-c", "kill -" + signal + " " + pid)
                    .start()
                    .waitFor();
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static String text(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException missing) {
            return "";
        }
    }
}
