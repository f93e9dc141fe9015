package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Cause;
import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;

class JobInheritanceTest extends SupervisedTest {
    private static final String OWN_STATUS = ProcFiles.read("/proc/self/status");

    @ParameterizedTest
    @ValueSource(strings = {"", "closefrom"})
    void aJobHasOnlyThreeDescriptors(String features) throws Exception {
        without(features);
        try (FileInputStream open = new FileInputStream("/dev/zero")) {
            assertThat(open.read()).isZero();
            run(bash("ls /proc/$$/fd; readlink /proc/$$/fd/0; true"));
        }
        assertThat(read("job.slog")).isEqualTo("0\n1\n2\n/dev/null\n");
    }

    @Test
    void aJobHasItsOwnGroupAndNoBlockedOrIgnoredSignals() throws Exception {
        run(JobBuilder.program(folder, "/bin/cat", "/proc/self/status"));
        String status = read("job.slog");
        assertThat(ProcFiles.value(status, "SigBlk")).isEqualTo("0000000000000000");
        assertThat(ProcFiles.value(status, "SigIgn")).isEqualTo("0000000000000000");
        assertThat(ProcFiles.number(status, "NSpgid", 10)).isEqualTo(ProcFiles.number(status, "Pid", 10));
        assertThat(ProcFiles.value(status, "Umask")).isNotEmpty().isEqualTo(ProcFiles.value(OWN_STATUS, "Umask"));
    }

    @Test
    void aJobKeepsTheNiceValueAndTheJvmGetsItsLimitsBack() throws Exception {
        String limits = ProcFiles.read("/proc/self/limits");
        run(bash("nice"));
        assertThat(read("job.slog"))
                .isEqualTo(Raw.of(
                        new ProcessBuilder("nice").start().getInputStream().readAllBytes()));
        assertThat(ProcFiles.read("/proc/self/limits")).isEqualTo(limits);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "unshare", "unshare,addchdir"})
    void aJobRunsInItsDirectoryWhileTheJvmStaysInItsOwn(String features) throws Exception {
        without(features);
        String before = ThisProcess.directory();
        Worker worker = worker(ENDLESS_GRACE);
        for (String name : List.of("one", "caf\u00e9 \u00ff")) {
            Path directory = Files.createDirectory(Raw.path(folder.toRealPath() + "/" + name));
            worker.run(JobBuilder.program(directory, "/bin/bash", "-c", "pwd -P; echo \"$1\"", "-", name));
            assertThat(Raw.of(Files.readAllBytes(directory.resolve("job.slog"))))
                    .isEqualTo(Raw.of(directory) + "\n" + name + "\n");
            Files.delete(directory.resolve("job.slog"));
        }
        assertThat(worker.run(JobBuilder.bash(folder.resolve("none"), "true")).cause())
                .isEqualTo(Cause.NO_DIRECTORY);
        assertThat(worker.run(JobBuilder.program(folder, folder + "/none")).exit())
                .isEqualTo(127);
        assertThat(ThisProcess.directory()).isEqualTo(before);
    }

    @Test
    void variablesReplaceTheEnvironmentForOneAttemptOnly() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        JobBuilder job = JobBuilder.program(folder, "/usr/bin/env", "-u");
        String large = "LARGE=" + "x".repeat(50_000);
        job.variables = List.of("REPLACED=new", large);
        worker.run(job);
        assertThat(read("job.slog").lines().filter(line -> !line.startsWith(WorkerMark.VARIABLE)))
                .containsExactlyInAnyOrder("PATH=/usr/bin:/bin", "KEPT=kept", "REPLACED=new", large, "PWD=" + folder);

        job.variables = List.of("A=1", "B=2");
        worker.run(job);
        assertThat(read("job.slog").lines()).contains("REPLACED=old", "A=1").doesNotContain(large, "REPLACED=new");
    }

    @Test
    void cpusBindOneAttemptOnly() throws Exception {
        List<List<Integer>> nodes = HostProbe.probe(ThisProcess.environment()).numaNodes();
        Worker worker = worker(ENDLESS_GRACE);
        JobBuilder job = bash("cat /proc/self/status");
        job.cpus = List.of(nodes.get(0).get(0));
        worker.run(job);
        assertThat(ProcFiles.numbers(ProcFiles.value(read("job.slog"), "Cpus_allowed_list")))
                .isEqualTo(job.cpus);

        job.cpus = List.of();
        worker.run(job);
        assertThat(ProcFiles.numbers(ProcFiles.value(read("job.slog"), "Cpus_allowed_list")))
                .containsAll(nodes.get(0));
    }

    @Test
    void theFileCanBeStdin() throws Exception {
        Files.writeString(folder.resolve("job"), "input\n");
        JobBuilder job = JobBuilder.program(folder, "/bin/cat");
        job.fileIsStdin = true;
        run(job);
        assertThat(read("job.slog")).isEqualTo("input\n");
    }
}
