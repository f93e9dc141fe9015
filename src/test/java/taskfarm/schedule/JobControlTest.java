package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.state.JobRecord;

class JobControlTest {
    private static ManualMaster started(String options, int jobs, int workers) {
        return new ManualMaster(options, Given.jobs(jobs))
                .join("a", workers, "")
                .go();
    }

    @Test
    void aCancelledJobIsNoSuccessCostsNoRetryAndEndsNoRun() {
        ManualMaster master = started("retries=2", 4, 2).cancel(1, 3);
        assertThat(master.stops).containsExactly("1:TERM");

        master.succeed(1, 2, 4);

        assertThat(master.state.inFileOrder())
                .extracting(JobRecord::state)
                .containsExactly(State.CANCELLED, State.SUCCEEDED, State.CANCELLED, State.SUCCEEDED);
        assertThat(master.result()).isEqualTo(new RunResult(1, true, ""));
    }

    @Test
    void aCheckpointThatACancelledJobSavesIsTakenUp() {
        ManualMaster master = new ManualMaster("stay=1", Given.jobs("checkpoint=USR1"))
                .join("a", 1, "")
                .go();

        assertThat(master.cancel(1).stopped(1, 75).retry(false, 1).attempt(1).continues())
                .isTrue();
    }

    @Test
    void underNoexitACancelledJobLeavesStatusZero() {
        assertThat(started("on=IGNORE", 2, 1).cancel(2).succeed(1).result().status())
                .isZero();
    }

    @Test
    void aCancellationOutlivesAMasterThatDiesWhileTheJobStops() {
        ManualMaster master =
                started("", 3, 2).cancel(1).resume("").join("a", 2, "").go();

        assertThat(master.stateOf(1)).isEqualTo(State.CANCELLED);
        assertThat(master.running()).containsExactly(2, 3);
    }

    @Test
    void theLatestRetryGoesFirstEvenBeforeLongerJobs() {
        ManualMaster master = new ManualMaster("on=KEEP_GOING", Given.jobs("time=99", "time=50", "", "", "time=1"))
                .join("a", 1, "")
                .go();
        master.end(1, Given.exit(3)).retry(false, 1, 5).retry(false, 4);

        master.succeed(2, 4, 1, 5, 3);

        assertThat(master.result().status()).isZero();
    }

    @Test
    void aSuccessRunsAgainOnlyWithRedo() {
        ManualMaster master = started("", 3, 1).succeed(1).retry(false, 1).succeed(2);
        assertThat(master.running()).containsExactly(3);

        assertThat(master.retry(true, 1).succeed(3).running()).containsExactly(1);
    }

    @Test
    void aRetryWhileTheCancelledAttemptStopsWaitsForItAndDiscardsItsResult() {
        ManualMaster master = started("", 1, 2).cancel(1).retry(false, 1);
        assertThat(master.all(Event.Started.class)).hasSize(1);

        assertThat(master.succeed(1).attempt(1).number()).isEqualTo(2);
    }

    @Test
    void aRetryWaitsUntilALostHostHasSurelyStoppedTheJob() {
        ManualMaster master =
                started("stay=1", 1, 1).join("b", 1, "").cancel(1).lose(1, 10).retry(false, 1);

        assertThat(master.tick(9).running()).isEmpty();
        assertThat(master.tick(2).running()).containsExactly(1);
    }

    @Test
    void aJobThatNoHostFitsCanBeCancelled() {
        ManualMaster master = new ManualMaster("stay=1", Given.jobs("gpus=1"))
                .join("a", 1, "")
                .go()
                .cancel(1);

        assertThat(master.join("b", 1, "gpus=1").tick(1).running()).isEmpty();
    }

    @Test
    void aDrainedRunFinishesWhatRunsAndLeavesTheRest() {
        ManualMaster master = started("stay=1", 3, 1);
        master.planner.drain(master.now);
        assertThat(master.result()).isNull();

        assertThat(master.succeed(1).result()).isEqualTo(new RunResult(75, false, "it was drained with 2 jobs left"));
        assertThat(master.stops).isEmpty();
    }

    @Test
    void threadsAreReportedOnceAndOnlyWhereTheHostIsCrowded() {
        ManualMaster master = started("", 3, 3);
        master.planner.threadsSeen(master.attempt(1).id(), 8, 1, master.now);
        assertThat(master.state.notes()).isEmpty();

        master.planner.threadsSeen(master.attempt(2).id(), 8, 1, master.now);
        master.planner.threadsSeen(master.attempt(3).id(), 8, 1, master.now);

        assertThat(master.state.notes())
                .singleElement()
                .asString()
                .contains("line 2 keeps 8 threads busy", "--cores 1");
    }
}
