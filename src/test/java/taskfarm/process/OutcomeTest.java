package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ProcFiles;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Signal;

class OutcomeTest extends SupervisedTest {
    /** Holds about 100 MB in one process. */
    private static final String HOG = "dd if=/dev/zero bs=100M count=1 status=none | sleep 1000";

    @ParameterizedTest
    @ValueSource(strings = {"", "pidfd"})
    void exit143AndDeathByTermDiffer(String features) throws Exception {
        without(features);
        Worker worker = worker(ENDLESS_GRACE);
        assertThat(worker.run(bash("exit 143")))
                .extracting(Outcome::cause, Outcome::exit, Outcome::signal, Outcome::reason)
                .containsExactly(Cause.EXIT, 143, null, "exit 143");
        assertThat(worker.run(bash("kill $$")))
                .extracting(Outcome::cause, Outcome::exit, Outcome::signal, Outcome::reason)
                .containsExactly(Cause.SIGNAL, null, 15, "killed by SIGTERM");
        assertThat(worker.run(bash("echo out; echo err >&2")))
                .extracting(Outcome::cause, Outcome::exit, Outcome::reason, Outcome::stdoutTail, Outcome::stderrTail)
                .containsExactly(Cause.SUCCESS, 0, "", "", "");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pidfd"})
    void manyShortJobsKeepTheirOwnStatusAndLeakNoDescriptor(String features) throws Exception {
        without(features);
        Worker worker = worker(ENDLESS_GRACE);
        worker.run(bash("exit 1"));
        int descriptors = ProcFiles.numbered("/proc/self/fd", "").size();
        for (int i = 1; i <= 100; i++) {
            Outcome outcome =
                    worker.run(JobBuilder.program(folder, "/bin/sh", "-c", "printf " + i + " >&2; exit " + i));
            assertThat(outcome.exit()).isEqualTo(i);
            assertThat(outcome.stderrTail()).isEqualTo(Integer.toString(i));
        }
        assertThat(ProcFiles.numbered("/proc/self/fd", "")).hasSizeLessThan(descriptors + 50);
    }

    @Test
    void aLongJobIsAnnouncedOnce() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> running = worker.start(bash("until [[ -e go ]]; do sleep 0.02; done"));
        JobBuilder.until(() -> worker.stillRunning.get() > 0);
        Files.createFile(folder.resolve("go"));
        assertThat(running.get().wall()).isGreaterThanOrEqualTo(Duration.ofMillis(20));
        assertThat(worker.stillRunning).hasValue(1);
    }

    @Test
    void cpuTimeCountsChildrenAndOrphans() throws Exception {
        String burn = "bash -c 'until read -ra f </proc/$$/stat; ((f[13] + f[14] >= 10)); do :; done'";
        assertThat(run(bash(burn + "; (" + burn + " &)")).cpu()).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    void theJvmsMemoryIsNeverReportedAsAJobs() throws Exception {
        Long peak = run(JobBuilder.program(folder, "/bin/true")).maxRssKb();
        assertThat(peak == null || peak < 10_000).as("peak of %s KB", peak).isTrue();
    }

    @Test
    void aTreeThatOutgrowsItsMemoryIsKilledAlone() throws Exception {
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        Worker neighbour = worker(supervisor);
        JobBuilder modest = bash("echo $$ > modest; sleep 1000");
        modest.memory = 150 << 20;
        Future<Outcome> neighbours = neighbour.start(modest);
        JobBuilder greedy = bash("trap '' TERM; (setsid sh -c '" + HOG + "' &); " + HOG);
        greedy.memory = 150 << 20;

        Outcome outcome = worker(supervisor).run(greedy);

        assertThat(outcome.cause()).isEqualTo(Cause.OUT_OF_MEMORY);
        assertThat(outcome.reason()).isEqualTo("outgrew mem=150M");
        assertThat(outcome.maxRssKb()).isBetween(150L << 10, 230L << 10);
        assertThat(JobBuilder.isAlive(pidIn("modest"))).isTrue();
        neighbour.slot.stop(Signal.KILL);
        assertThat(neighbours.get().cause()).isEqualTo(Cause.STOPPED);
    }

    @Test
    void anExpectedFileMayBeRewrittenWithTheSameContents() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        JobBuilder job = bash("echo 1 > out");
        job.expect = List.of("out");
        assertThat(worker.run(job).cause()).isEqualTo(Cause.SUCCESS);
        assertThat(worker.run(job).cause()).isEqualTo(Cause.SUCCESS);
    }

    @Test
    void anExpectedFileMustBeThereAndNewAndNotEmpty() throws Exception {
        Files.writeString(folder.resolve("stale"), "earlier");
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        List<Future<Outcome>> outcomes = List.of("missing", "empty", "stale").stream()
                .map(name -> {
                    JobBuilder job = bash(": > empty; chmod u+x stale");
                    job.expect = List.of(name);
                    return worker(supervisor).start(job);
                })
                .toList();
        assertThat(outcomes.get(0).get().reason()).endsWith("is missing: `missing`");
        assertThat(outcomes.get(1).get().reason()).endsWith("is empty: `empty`");
        assertThat(outcomes.get(2).get().reason()).endsWith("is left from before this attempt: `stale`");
        assertThat(outcomes.get(2).get().cause()).isEqualTo(Cause.MISSING_OUTPUT);
        assertThat(read("stale")).isEqualTo("earlier");
    }

    @Test
    void anExpectedFileMayAppearLate() throws Exception {
        Files.writeString(folder.resolve("prepared"), "late");
        JobBuilder job = bash("echo $$ > pid");
        job.expect = List.of("out");
        Future<Outcome> running = worker(ENDLESS_GRACE).start(job);
        int pid = pidIn("pid");
        JobBuilder.until(() -> ProcessStatus.of(pid) == null);
        Files.move(folder.resolve("prepared"), folder.resolve("out"));
        assertThat(running.get().cause()).isEqualTo(Cause.SUCCESS);
    }
}
