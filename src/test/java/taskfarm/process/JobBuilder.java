package taskfarm.process;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Raw;

/** Builds launches for tests. FILE is {@code job}, so the log is {@code job.slog}. */
final class JobBuilder {
    String directory;
    String program;
    List<String> arguments;
    List<String> variables = List.of();
    List<String> expect = List.of();
    List<Integer> cpus = List.of();
    CommandTemplate.Stderr stderr = CommandTemplate.Stderr.INHERIT;
    Launch.EarlierLog earlierLog = Launch.EarlierLog.OVERWRITE;
    boolean fileIsStdin;
    boolean keepsStdout = true;
    int attempt = 1;
    long memory;
    Duration timeout;

    static JobBuilder program(Path directory, String program, String... arguments) {
        JobBuilder job = new JobBuilder();
        job.directory = Raw.of(directory);
        job.program = program;
        job.arguments = List.of(arguments);
        return job;
    }

    static JobBuilder bash(Path directory, String script) {
        return program(directory, "/bin/bash", "-c", script);
    }

    Launch launch() {
        List<Build> builds = List.of(Build.ofCommandLine(program, program));
        CommandTemplate template = new CommandTemplate(
                "/",
                "/",
                builds,
                arguments,
                CommandTemplate.Mode.DIRECT,
                fileIsStdin,
                keepsStdout,
                stderr,
                "",
                1,
                false,
                false,
                0);
        Needs needs = new Needs(
                0, 0, 0, null, null, "", List.of(), "", 0, expect, 0, "", List.of(), List.of(), 0, List.of(), 0, 0);
        Job job = new Job(1, 1, directory, "job", List.of(), needs, "", "", 0);
        Invocation invocation = new Invocation(template, job, Build.DEFAULT, 1);
        return new Launch(invocation, variables, 1, attempt, earlierLog, timeout, memory, cpus, List.of(), null, null);
    }

    static String executable(Path file, String raw) throws IOException {
        Files.write(file, Raw.bytes(raw));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
        return file.toString();
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }

    /** The process id that a job writes to this file, once it has. */
    static int pidIn(Path file) throws IOException {
        until(() -> Files.exists(file) && Files.readString(file).endsWith("\n"));
        return Integer.parseInt(Files.readString(file).trim());
    }

    static boolean isAlive(int pid) {
        ProcessStatus process = ProcessStatus.of(pid);
        return process != null && !process.hasEnded();
    }
}
