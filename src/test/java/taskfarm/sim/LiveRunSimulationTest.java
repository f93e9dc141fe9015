package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.schedule.Given;
import taskfarm.schedule.RunResult;

/** What single faults cost a real master and its agents, on a fake clock. Each of the 32 jobs takes a minute. */
class LiveRunSimulationTest {
    private static final RunResult ALL_WELL = new RunResult(ExitStatus.OK, true, "");
    private static final Duration LONG = Run.HOST_TIMEOUT.multipliedBy(5);

    private Cluster cluster;
    private Run run;

    @BeforeEach
    void startAllWorkers(@TempDir Path folder) {
        cluster = new Cluster(1, folder, Given.jobs(32, serial -> serial == 1 ? "checkpoint=USR1" : ""));
        cluster.behaviour = attempt -> Given.success(60);
        run = cluster.resume(Given.policy("grace=3"), Duration.ofMinutes(5));
        cluster.time.sleep(Duration.ofSeconds(5));
        assertThat(cluster.liveProcesses()).hasSize(16);
    }

    @AfterEach
    void nothingIsLeftOrFalse() {
        cluster.close();
        assertThat(cluster.liveProcesses()).isEmpty();
        assertThat(cluster.falseSuccesses()).isEmpty();
    }

    @Test
    void aShortCutCostsNothing() {
        run.nodes.get(1).link.cut();
        cluster.time.in(Run.HOST_TIMEOUT.dividedBy(2), run.nodes.get(1).link::mend);
        assertEndsWellAfter(32);
    }

    @Test
    void aStalledJournalCostsNoHost() {
        run.stallJournal(LONG.multipliedBy(2));
        assertEndsWellAfter(32);
    }

    @Test
    void aSuspensionPastTheFirstEndCostsNothing() {
        run.suspendAllocation(Duration.ofHours(1));
        cluster.time.sleep(Duration.ofHours(1));
        assertEndsWellAfter(32);
    }

    @Test
    void aFrozenAgentsJobsAreKilledByItsGuardianAndRunElsewhere() {
        run.nodes.get(2).jvm.freeze();
        assertEndsWellAfter(32 + Run.WORKERS);
        assertThat(cluster.events(Event.Left.class))
                .extracting(Event.Left::reason)
                .containsExactly("silent for 10s");
    }

    @Test
    void agentsThatAreCutOffFromTheirMasterStopTheirJobs() {
        run.powerOff();
        cluster.time.sleep(Run.HOST_TIMEOUT.dividedBy(2));
        assertThat(cluster.liveProcesses()).hasSize(12);
        cluster.time.sleep(Run.HOST_TIMEOUT);
        assertThat(cluster.liveProcesses()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 50, 1500})
    void jobsThatExitWithZeroOnTheBatchSystemsSignalAreNoSuccess(int lagMillis) {
        run.terminateAllocation(Given.success(5), Duration.ofMillis(lagMillis));
        assertThat(run.await().status()).isEqualTo(ExitStatus.ofSignal(Signal.TERM));
        assertThat(cluster.replay().count(State.SUCCEEDED)).isZero();
    }

    @Test
    void cancelGivesEachJobItsOwnSignal() {
        run.master.halt(Signal.TERM, false);
        assertThat(run.await().status()).isEqualTo(ExitStatus.ofSignal(Signal.TERM));
        assertThat(cluster.signals).containsOnlyOnce(Signal.USR1).containsOnly(Signal.USR1, Signal.TERM);
    }

    @Test
    void aJournalThatFailsStopsEveryJob() {
        run.fillDisk();
        assertThat(run.await().status()).isEqualTo(ExitStatus.FARM_FAILED);
    }

    @Test
    void aMasterThatFailsStaysUntilACutOffHostHasStoppedItsJobs() {
        run.nodes.get(1).link.cut();
        run.fillDisk();
        run.await();
        assertThat(cluster.liveProcesses()).isEmpty();
    }

    private void assertEndsWellAfter(int attempts) {
        assertThat(run.await()).isEqualTo(ALL_WELL);
        assertThat(cluster.events(Event.Started.class)).hasSize(attempts);
    }
}
