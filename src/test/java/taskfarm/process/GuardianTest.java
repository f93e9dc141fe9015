package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ProcFiles;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Signal;

@Tag("slow")
class GuardianTest extends SupervisedTest {
    private static final String STUBBORN_JOB = ContainmentTest.daemon("daemon") + "echo $$ > job; sleep 1000";
    private static final int SIGSTOP = 19;

    private Process farm;

    @AfterEach
    void endFarm() {
        if (farm != null) {
            farm.destroyForcibly();
        }
    }

    @ParameterizedTest
    @CsvSource({"9, false", "9, true", "15, true"})
    void nothingOutlivesTheJvm(int signal, boolean wholeGroup) throws Exception {
        int jvm = startFarm(0, STUBBORN_JOB);
        List<Integer> processes = List.of(pidIn("job"), pidIn("daemon"), guardianOf(jvm));
        Libc.kill(wholeGroup ? -jvm : jvm, signal);
        JobBuilder.until(() -> processes.stream().noneMatch(JobBuilder::isAlive));
    }

    @Test
    void aGuardianThatWasKilledIsReplaced() throws Exception {
        int jvm = startFarm(0, STUBBORN_JOB);
        int job = pidIn("job");
        int first = guardianOf(jvm);
        Libc.kill(first, Signal.KILL);
        JobBuilder.until(() -> ProcessStatus.of(first) == null);
        Libc.kill(jvm, Signal.KILL);
        JobBuilder.until(() -> !JobBuilder.isAlive(job));
    }

    @Test
    void aGuardianThatIsReplacedFromARemovedDirectoryEndsNoLease() throws Exception {
        Path directory = Files.createDirectory(folder.resolve("own"));
        int jvm = (int) ProcessHandle.current().pid();
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        supervisor.renewLease(Duration.ofHours(1));
        Worker worker = worker(supervisor);
        assertThat(worker.run(JobBuilder.bash(directory, "rm -r \"$PWD\"")).cause())
                .isEqualTo(Cause.SUCCESS);
        int first = guardianOf(jvm);
        Libc.kill(first, Signal.KILL);
        JobBuilder.until(() -> !JobBuilder.isAlive(first));

        // The worker's thread, still in the removed directory, replaces the guardian as it starts this job.
        String guardianIsUp = "until [[ $(readlink /proc/$(pgrep -nf '[s]cheduler-guardian " + supervisor.id()
                + "')/cwd) == / ]]; do sleep 0.02; done";
        assertThat(worker.run(bash(guardianIsUp)).cause()).isEqualTo(Cause.SUCCESS);
        assertThat(supervisor.leaseExpired()).isFalse();
    }

    @Test
    void theJobsOfAFrozenJvmAreKilledAndCountAsStopped() throws Exception {
        int jvm = startFarm(2000, STUBBORN_JOB);
        List<Integer> processes = List.of(pidIn("job"), pidIn("daemon"));
        Libc.kill(jvm, SIGSTOP);
        JobBuilder.until(() -> processes.stream().noneMatch(JobBuilder::isAlive));
        Libc.kill(jvm, Libc.SIGCONT);
        assertThat(Raw.of(farm.getInputStream().readAllBytes())).isEqualTo("STOPPED");
    }

    @Test
    void suspendingEverythingForLongerThanTheLeaseKillsNothing() throws Exception {
        int jvm = startFarm(3000, "echo $$ > job; until [[ -e go ]]; do sleep 0.05; done; sleep 0.2");
        int job = pidIn("job");
        int guardian = guardianOf(jvm);
        Libc.kill(jvm, SIGSTOP);
        Libc.kill(guardian, SIGSTOP);
        await().during(Duration.ofMillis(3300)).atMost(Duration.ofMinutes(1)).until(() -> JobBuilder.isAlive(job));
        Libc.kill(guardian, Libc.SIGCONT);
        Libc.kill(jvm, Libc.SIGCONT);
        Files.createFile(folder.resolve("go"));
        assertThat(Raw.of(farm.getInputStream().readAllBytes())).isEqualTo("SUCCESS");
    }

    /** As PBS does it. */
    @Test
    void suspendingOnlyTheSessionKillsNothingAndPausesWhatHasLeftIt() throws Exception {
        String waiting = "exec 8<> <(:); wait $!; echo $$ > job; until [[ -e go ]]; do read -rt 0.05 -u 8; done; :";
        int jvm = startFarm(2000, ContainmentTest.daemon("daemon") + waiting);
        int job = pidIn("job");
        int daemon = pidIn("daemon");
        Libc.kill(job, SIGSTOP);
        Libc.kill(jvm, SIGSTOP);
        await().during(Duration.ofMillis(2500)).atMost(Duration.ofSeconds(30)).until(() -> isStopped(daemon));
        Libc.kill(job, Libc.SIGCONT);
        Libc.kill(jvm, Libc.SIGCONT);
        JobBuilder.until(() -> !isStopped(daemon));
        assertThat(JobBuilder.isAlive(daemon)).isTrue();
        Libc.kill(daemon, Signal.KILL);
        Files.createFile(folder.resolve("go"));
        assertThat(Raw.of(farm.getInputStream().readAllBytes())).isEqualTo("SUCCESS");
    }

    private static boolean isStopped(int pid) {
        return ProcFiles.read("/proc/" + pid + "/stat").contains(") T ");
    }

    @Test
    void anExpiredLeaseStartsNothingMore() throws Exception {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        Worker worker = worker(supervisor);
        Future<Outcome> running = worker.start(bash(STUBBORN_JOB));
        pidIn("job");
        assertThat(supervisor.leaseExpired()).isFalse();
        supervisor.renewLease(Duration.ofMillis(50));
        assertThat(running.get().cause()).isEqualTo(Cause.STOPPED);
        assertThat(supervisor.leaseExpired()).isTrue();
        assertThat(worker.run(bash("touch ran")).cause()).isEqualTo(Cause.STOPPED);
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void aFarmRunsInsideAJobAndIsStoppedWithIt() throws Exception {
        String inner = Files.createDirectory(folder.resolve("inner")).toString();
        Worker worker = worker(ENDLESS_GRACE);

        Outcome outcome = worker.run(bash(Shell.join(OneJobFarm.command(OneJobFarm.class, inner, "0", "true"))));
        assertThat(outcome).extracting(Outcome::cause, Outcome::warning).containsExactly(Cause.SUCCESS, "");
        assertThat(read("job.slog")).isEqualTo("SUCCESS");

        Future<Outcome> running =
                worker.start(bash(Shell.join(OneJobFarm.command(OneJobFarm.class, inner, "0", STUBBORN_JOB))));
        List<Integer> processes = List.of(pidIn("inner/job"), pidIn("inner/daemon"));
        worker.slot.stop(Signal.KILL);
        assertThat(running.get().cause()).isEqualTo(Cause.STOPPED);
        assertThat(processes).noneMatch(JobBuilder::isAlive);
    }

    private int startFarm(int leaseMillis, String script) throws Exception {
        List<String> command = new ArrayList<>(List.of("setsid"));
        command.addAll(OneJobFarm.command(OneJobFarm.class, folder.toString(), Integer.toString(leaseMillis), script));
        farm = new ProcessBuilder(command)
                .redirectError(folder.resolve("farm.err").toFile())
                .start();
        return (int) farm.pid();
    }

    private static int guardianOf(int jvm) {
        return ProcessStatus.of(jvm).children().stream()
                .filter(pid -> ProcFiles.read("/proc/" + pid + "/cmdline").contains("scheduler-guardian"))
                .findFirst()
                .orElseThrow();
    }
}
