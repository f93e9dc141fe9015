package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ProcessStatus;
import taskfarm.os.Signal;

@Tag("slow")
class ContainmentTest extends SupervisedTest {
    /** Leaves an orphan with a session of its own, no environment and no stream of the job's, which ignores TERM. */
    static String daemon(String pidFile) {
        return "(trap '' TERM; setsid env -i sh -c 'echo $$ > " + pidFile + "; exec sleep 1000' &>/dev/null &); "
                + "until [[ -s " + pidFile + " ]]; do sleep 0.01; done; ";
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pidfd"})
    void aTimeoutEndsTheJob(String features) throws Exception {
        without(features);
        JobBuilder job = bash("exec sleep 1000");
        job.timeout = Duration.ofMillis(50);
        assertThat(run(job))
                .extracting(Outcome::cause, Outcome::signal, Outcome::reason)
                .containsExactly(Cause.TIMEOUT, Signal.TERM, "timed out after 0.05s");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pidfd,children"})
    void aStopEndsTheWholeTreeAndKillsWhatIgnoresIt(String features) throws Exception {
        without(features);
        Worker worker = worker(SHORT_GRACE);
        Future<Outcome> running = worker.start(bash(daemon("daemon") + "trap '' TERM; echo $$ > job; sleep 1000"));
        pidIn("job");
        worker.slot.stop(Signal.TERM);
        assertThat(running.get()).extracting(Outcome::cause, Outcome::signal).containsExactly(Cause.STOPPED, 9);
        assertThat(ProcessStatus.of(pidIn("daemon"))).isNull();
    }

    @Test
    void aStoppedJobThatExitsZeroIsNoSuccess() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> running = worker.start(bash("trap 'exit 0' TERM; echo $$ > job; kill -STOP $$; sleep 1000"));
        int pid = pidIn("job");
        JobBuilder.until(() -> ProcessStatus.of(pid).text().contains("stopped"));
        worker.slot.stop(Signal.TERM);
        assertThat(running.get()).extracting(Outcome::cause, Outcome::exit).containsExactly(Cause.STOPPED, 0);
    }

    @Test
    void killCutsTheGraceShort() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> running =
                worker.start(bash("trap 'echo $$ > asked' TERM; echo $$ > job; while :; do sleep 0.02; done"));
        pidIn("job");
        worker.slot.stop(Signal.TERM);
        pidIn("asked");
        worker.slot.stop(Signal.KILL);
        assertThat(running.get().signal()).isEqualTo(Signal.KILL);
    }

    @Test
    void aStopBeforeTheRunStartsNothingUntilReset() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        worker.slot.stop(Signal.TERM);
        assertThat(worker.run(bash("true")).cause()).isEqualTo(Cause.STOPPED);
        assertThat(folder).isEmptyDirectory();
        worker.slot.reset();
        assertThat(worker.run(bash("true")).cause()).isEqualTo(Cause.SUCCESS);
    }

    @Test
    void noStopIsLostWhileAJobStarts() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        for (int i = 0; i < 100; i++) {
            worker.slot.reset();
            Future<Outcome> running = worker.start(bash("exec sleep 1000"));
            LockSupport.parkNanos(i * 20_000L);
            worker.slot.stop(Signal.TERM);
            assertThat(running.get().cause()).isEqualTo(Cause.STOPPED);
        }
    }

    @Test
    void aCheckpointSignalSparesWrappersAndHelpersWithoutAHandler() throws Exception {
        Files.writeString(
                folder.resolve("app"),
                "trap 'echo saved; exit 75' USR1; sh -c 'echo $$ > job; exec sleep 1000' >/dev/null & wait");
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> running = worker.start(bash("set -o pipefail; bash app | cat; exit $?"));
        pidIn("job");
        worker.slot.stop(Signal.USR1);
        assertThat(running.get()).extracting(Outcome::cause, Outcome::exit).containsExactly(Cause.STOPPED, 75);
        assertThat(read("job.slog")).isEqualTo("saved\n");
    }

    @Test
    void aCheckpointSignalThatNoOneExpectsGoesToAll() throws Exception {
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> running =
                worker.start(JobBuilder.program(folder, "/bin/sh", "-c", "echo $$ > job; kill -STOP $$"));
        pidIn("job");
        worker.slot.stop(Signal.USR1);
        assertThat(running.get().signal()).isEqualTo(Signal.USR1);
    }

    @Test
    void aJobIsDoneOnlyWhenItsLeftoversAre() throws Exception {
        Outcome outcome = run(bash("(while kill -0 $$; do sleep 0.02; done 2>&-; echo late; echo too >&2) &"));
        assertThat(outcome).extracting(Outcome::cause, Outcome::warning).containsExactly(Cause.SUCCESS, "");
        assertThat(read("job.slog")).isEqualTo("late\n");
        assertThat(stderr).containsExactly("too\n");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void leftoversAreKilledAndNamedButANeighboursAreNot(boolean sameSupervisor) throws Exception {
        Supervisor supervisor = supervisor(SHORT_GRACE);
        Worker neighbour = worker(sameSupervisor ? supervisor : supervisor(SHORT_GRACE));
        neighbour.start(bash(daemon("theirs") + "echo $$ > neighbour; sleep 1000"));
        pidIn("neighbour");
        Worker worker = worker(supervisor);

        assertThat(worker.run(bash("true")).warning()).isEmpty();
        Outcome outcome = worker.run(bash(daemon("ours")));

        assertThat(outcome.cause()).isEqualTo(Cause.SUCCESS);
        assertThat(outcome.warning()).startsWith("killed what the job left running: s");
        assertThat(ProcessStatus.of(pidIn("ours"))).isNull();
        assertThat(JobBuilder.isAlive(pidIn("theirs"))).isTrue();
    }

    @Test
    void aDaemonForkedAtOnceIsLaidToItsOwnJobWhileOthersStart() throws Exception {
        List<Supervisor> supervisors = List.of(supervisor(Duration.ZERO), supervisor(Duration.ZERO));
        List<Future<Outcome>> tidy = new ArrayList<>();
        List<Future<Outcome>> untidy = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Worker first = worker(supervisors.get(i % 2));
            Worker second = worker(supervisors.get(i % 2));
            for (int j = 0; j < 30; j++) {
                tidy.add(first.start(JobBuilder.program(folder, "/bin/true")));
                untidy.add(second.start(JobBuilder.program(folder, "/bin/sh", "-c", "env -i setsid sleep 100 2>&- &")));
            }
        }
        for (int i = 0; i < tidy.size(); i++) {
            assertThat(tidy.get(i).get().warning()).isEmpty();
            assertThat(untidy.get(i).get().warning()).startsWith("killed what the job left running");
        }
    }

    @Test
    void orphansThatEndAreReapedWhileTheJobRuns() throws Exception {
        worker(ENDLESS_GRACE).start(bash("(sh -c 'echo $$ > orphan; sleep 0.05' &); sleep 1000"));
        int orphan = pidIn("orphan");
        JobBuilder.until(() -> ProcessStatus.of(orphan) == null);
    }

    @Test
    void closingKillsOnlyThisSupervisorsJobs() throws Exception {
        Process ownChild = new ProcessBuilder("cat").start();
        worker(ENDLESS_GRACE).start(bash("echo $$ > theirs; sleep 1000"));
        Supervisor supervisor = supervisor(ENDLESS_GRACE);
        Future<Outcome> running = worker(supervisor).start(bash(daemon("ours") + "sleep 1000"));
        int ours = pidIn("ours");

        supervisor.close();

        assertThat(running.get().cause()).isEqualTo(Cause.STOPPED);
        assertThat(JobBuilder.isAlive(ours)).isFalse();
        assertThat(JobBuilder.isAlive(pidIn("theirs"))).isTrue();
        ownChild.getOutputStream().close();
        assertThat(ownChild.waitFor()).isZero();
    }
}
