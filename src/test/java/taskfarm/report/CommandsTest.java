package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Attempt;
import taskfarm.job.BatchJob;
import taskfarm.journal.JournalWriter;
import taskfarm.journal.Lease;
import taskfarm.journal.LeaseRecord;
import taskfarm.journal.RunFolder;

/** The three commands as real processes, on a real run folder whose master is this test. */
class CommandsTest {
    private static final String LIST = "d1 job.sh\nd2 job.sh\nd3 job.sh\n";

    @TempDir
    Path folder;

    private final FakeRun run = new FakeRun();
    private final List<Process> started = new ArrayList<>();
    private Lease lease;
    private JournalWriter journal;
    private Attempt running;

    @BeforeEach
    void runHalfWay() throws IOException {
        Files.writeString(folder.resolve("jobs.txt"), LIST);
        RunFolder runFolder = new RunFolder(folder.toRealPath() + "/jobs.txt.run");
        Files.createDirectories(runFolder.path());
        lease = Lease.acquire(runFolder, 1, LeaseRecord.ofThisProcess("head", BatchJob.NONE, Duration.ofMinutes(2), 0));
        journal = new JournalWriter(runFolder.segment(1, 1), () -> {});
        run.listeners.add(journal::append);
        run.begin().join("n1", 1).jobs(3).succeed(run.start(1, 1));
        running = run.start(2, 1);
        journal.commit();
    }

    @AfterEach
    void stop() {
        started.forEach(Process::destroyForcibly);
        journal.close();
        lease.close();
    }

    @Test
    void watchFollowsTheRunAndEndsWithIt() throws Exception {
        Process watch = start(folder.resolve("out").toFile(), "status", "jobs.txt", "--watch", "--json");
        await().atMost(Duration.ofMinutes(2)).until(() -> read("out").endsWith("\n"));
        assertThat(read("out")).contains("\"running\":1,\"pending\":1,\"live\":true");

        run.fail(running, "exit status 3").finish(3);
        journal.commit();
        lease.close();

        assertThat(exit(watch)).isZero();
        List<String> lines = read("out").lines().toList();
        assertThat(lines.get(lines.size() - 1))
                .contains("\"failed\":1,\"running\":0,\"pending\":1,\"live\":false", "\"exit_status\":3");
    }

    @Test
    void resultsFindLogsInATreeThatMovedAndShowNoDeadJobAsRunning() throws Exception {
        for (String directory : List.of("d1", "d3")) {
            Files.writeString(Files.createDirectory(folder.resolve(directory)).resolve("job.sh.slog"), "E = -1.5\n");
        }
        lease.close();

        assertThat(run("results", "jobs.txt", "--format", "json", "--extract", "E = (.*)"))
                .isZero();

        assertThat(new ObjectMapper().readTree(read("out")))
                .extracting(job -> job.get("state").asText() + " " + job.get("value"))
                .containsExactly("succeeded \"-1.5\"", "interrupted null", "pending null");
    }

    @Test
    void aFullDiskIsNoSuccess() throws Exception {
        assertThat(exit(start(new File("/dev/full"), "results", "jobs.txt"))).isEqualTo(70);
        assertThat(read("err")).contains("stdout: can't write");
    }

    @Test
    void theReportGoesBesideTheJobFileAndNeverOverIt() throws Exception {
        assertThat(run("report", "jobs.txt")).isZero();
        assertThat(read("out")).isEqualTo("jobs.txt.html\n");
        assertThat(read("jobs.txt.html")).contains("Running on head", "d3 job.sh");

        Files.createSymbolicLink(folder.resolve("link.html"), Path.of("jobs.txt"));
        assertThat(run("report", "jobs.txt", "-o", "link.html")).isEqualTo(2);
        assertThat(read("err")).contains("link.html: that is the job file");
        assertThat(read("jobs.txt")).isEqualTo(LIST);
    }

    private int run(String... arguments) throws IOException, InterruptedException {
        return exit(start(folder.resolve("out").toFile(), arguments));
    }

    private Process start(File stdout, String... arguments) throws IOException {
        List<String> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toAbsolutePath().toString());
        }
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                String.join(File.pathSeparator, classPath),
                "taskfarm.cli.Main"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(stdout)
                .redirectError(folder.resolve("err").toFile())
                .start();
        started.add(process);
        return process;
    }

    private static int exit(Process process) throws InterruptedException {
        assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
        return process.exitValue();
    }

    private String read(String file) throws IOException {
        return Files.readString(folder.resolve(file));
    }
}
