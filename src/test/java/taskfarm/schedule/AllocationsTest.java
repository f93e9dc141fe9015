package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;

import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;

/** The planner under {@code --allocations}. Host K is the one host of allocation K, and the first master is in the first. */
class AllocationsTest {
    @Test
    void anAllocationEndsAfterAMinuteWithNothingToDoUnlessItIsTheMasters() {
        ManualMaster master = farm("", jobs(3), "", "", "").succeed(1, 2);

        assertThat(master.tick(58).dismissed).isEmpty();
        assertThat(master.tick(4).dismissed).containsExactly(2);
        assertThat(master.tick(200).dismissed).containsExactly(2);
        assertThat(master.state.roster().fruitlessAllocations()).isZero();
    }

    @Test
    void aShortJobNowAndThenKeepsItsAllocation() {
        ManualMaster master = farm("stay=1", List.of(), "", "").tick(40);

        master.add("host=n2");
        assertThat(master.succeed(1).tick(58).dismissed).isEmpty();
        assertThat(master.tick(4).dismissed).containsExactly(2);
    }

    @Test
    void queuedAllocationsAreNeededOnlyForJobsThatCouldStartOnThem() {
        ManualMaster master = farm("", jobs("name=a time=9", "after=a time=9", "after=a time=9"), "end=1000");
        assertThat(master.planner.allocationNeed()).isEqualTo(AllocationNeed.LATER);

        assertThat(master.succeed(1).tick(3).planner.allocationNeed()).isEqualTo(AllocationNeed.NOW);
        assertThat(master.succeed(2).planner.allocationNeed()).isEqualTo(AllocationNeed.NEVER);
    }

    @Test
    void jobsBehindALimitNeedNoAllocation() {
        ManualMaster master = farm("limit=1", jobs("name=a", "name=a"), "");

        assertThat(master.planner.allocationNeed()).isEqualTo(AllocationNeed.LATER);
    }

    @Test
    void aPoolSpendsNoAllocationOnAJobThatFitsNoHost() {
        assertThat(farm("stay=1", jobs("cores=64"), "").planner.allocationNeed())
                .isEqualTo(AllocationNeed.LATER);
    }

    @Test
    void fewJobsGoToTheMastersAllocationSoThatTheOthersCanEnd() {
        ManualMaster master =
                farm("limit=1", jobs("name=a", "name=a", "name=a"), "", "").takeOver("limit=1 in=2");
        master.planner.back(1, master.now);
        master.planner.back(2, master.now);

        assertThat(master.succeed(1).attempt(2).host()).isEqualTo("n2");
        assertThat(master.succeed(2).attempt(3).host()).isEqualTo("n2");
    }

    @Test
    void aLentHostOutlivesTheMastersAllocationOnlyWhileAnotherIsQueued() {
        ManualMaster master = farm("", jobs("host=lent"), "end=100");
        master.join("lent", 1, "", new Membership("", false, false, 2, 0)).tick(90);
        assertThat(master.stops).isEmpty();
        assertThat(master.planner.mayHandOver(master.now)).isTrue();

        master.planner.expectNoAllocations();

        assertThat(master.tick(1).stops).containsExactly("1:TERM");
        assertThat(master.stopped(1, 0).tick(3).result().status()).isEqualTo(ExitStatus.OUT_OF_TIME);
    }

    @Test
    void aJobThatMayHaveToGoOnFromItsCheckpointKeepsTheQueue() {
        assertThat(farm("", jobs("checkpoint=USR1"), "end=1000").planner.allocationNeed())
                .isEqualTo(AllocationNeed.LATER);
        assertThat(farm("", jobs(""), "end=1000").planner.allocationNeed()).isEqualTo(AllocationNeed.NEVER);
    }

    @Test
    void eachJobIsPlacedByItsOwnAllocationsEnd() {
        ManualMaster master = farm("", jobs("time=500", "time=500", "time=20"), "end=100", "end=1000");

        assertThat(master.running()).containsExactlyInAnyOrder(1, 3);
        assertThat(master.attempt(1).host()).isEqualTo("n2");
        assertThat(master.succeed(3).tick(101).stops).isEmpty();
        assertThat(master.dismissed).containsExactly(1);
    }

    @Test
    void aJobThatFitsNoHostWaitsAMinuteForAnotherAllocation() {
        ManualMaster lucky = farm("", jobs("gpus=1"), "").tick(50);
        assertThat(lucky.result()).isNull();
        assertThat(join(lucky, 2, "gpus=1").after(0).running()).containsExactly(1);

        ManualMaster unlucky = farm("", jobs("gpus=1"), "").tick(62);
        assertThat(unlucky.stateOf(1)).isEqualTo(State.NOT_STARTED);
        assertThat(unlucky.result().status()).isEqualTo(ExitStatus.JOBS_FAILED);
    }

    @Test
    void theEndOfTheMastersAllocationStopsOnlyItsOwnJobs() {
        ManualMaster master = farm("", jobs(2), "", "").halt(Signal.TERM, true);

        assertThat(master.stops).containsExactly("1:TERM");
        assertThat(master.stopped(1, 0).tick(3).planner.mayHandOver(master.now)).isTrue();
        assertThat(master.result()).isNull();
    }

    @Test
    void anAllocationStaysUntilASignalCanNoLongerExplainItsLastResult() {
        ManualMaster master =
                farm("", jobs(2), "", "end=100").tick(84).after(0.9).succeed(2).tick(1);
        assertThat(master.dismissed).isEmpty();

        master.planner.hostHalted(2, master.now);

        assertThat(master.tick(1).stateOf(2)).isNotEqualTo(State.SUCCEEDED);
        assertThat(master.dismissed).containsExactly(2);
    }

    @Test
    void aResultStaysInDoubtThroughAMasterThatNeverHeardFromItsHost() {
        ManualMaster master =
                farm("", jobs(4), "", "", "").succeed(2).takeOver("in=3").succeed(3);

        master.takeOver("in=1").planner.hostHalted(2, master.now);

        assertThat(master.stateOf(2)).isNotEqualTo(State.SUCCEEDED);
    }

    @Test
    void aNewMasterStartsNothingOnAHostUntilItsAgentIsBack() {
        ManualMaster master = farm("", jobs(3), "", "").takeOver("in=2").tick(1);
        assertThat(master.running()).containsExactly(1, 2);

        assertThat(master.succeed(1).running()).containsExactly(2);
        master.planner.back(1, master.now);
        assertThat(master.after(0).running()).containsExactly(2, 3);
        assertThat(master.all(Event.Started.class)).hasSize(3);
    }

    @Test
    void aJobThatEndedInTimeCountsThoughNoMasterHeardOfItUntilItsAllocationWasClosed() {
        ManualMaster master =
                farm("", jobs(3), "end=100", "end=100", "end=100", "").tick(80).takeOver("in=4");
        master.planner.hostHalted(3, master.now);

        master.end(1, Given.success(84)).end(2, Given.success(86)).end(3, Given.success(84));

        assertThat(master.all(Event.Ended.class))
                .extracting(ended -> ended.outcome().state())
                .containsExactly(State.SUCCEEDED, State.INTERRUPTED, State.INTERRUPTED);
    }

    @Test
    void aNewMasterWaitsUntilALostHostHasSurelyStoppedItsJob() {
        ManualMaster master = farm("", jobs(2), "", "").succeed(1).lose(2, 30).takeOver("in=1");
        master.planner.back(1, master.now);

        assertThat(master.tick(29).running()).isEmpty();
        assertThat(master.tick(2).running()).containsExactly(2);
    }

    @Test
    void failuresCountAcrossMastersAndAreNotTriedAgain() {
        ManualMaster master =
                farm("on=DRAIN max=2", jobs(4), "").end(1, exit(3)).tick(3);

        master.takeOver("on=DRAIN max=2 in=1").planner.back(1, master.now);
        master.end(2, exit(3)).tick(3);

        assertThat(master.all(Event.Started.class)).hasSize(2);
        assertThat(master.result().status()).isEqualTo(ExitStatus.JOBS_FAILED);
    }

    @Test
    void aResultThatRestsOnARedoneJobDoesNotCountForTheNextMasterEither() {
        ManualMaster master =
                farm("", jobs("name=a", "after=a"), "", "").succeed(1).tick(3).retry(true, 1);

        master.takeOver("in=2").planner.back(1, master.now);
        master.planner.back(2, master.now);

        assertThat(master.succeed(2).stateOf(2)).isNotEqualTo(State.SUCCEEDED);
        assertThat(master.succeed(1).tick(3).running()).containsExactly(2);
    }

    @Test
    void allocationsWithoutProgressAreCountedAcrossMasters() {
        ManualMaster master = farm("", jobs(4), "", "", "").lose(2, 0).takeOver("in=1");

        assertThat(master.lose(3, 0).state.roster().fruitlessAllocations()).isEqualTo(2);
        assertThat(master.succeed(1).state.roster().fruitlessAllocations()).isZero();
    }

    private static ManualMaster farm(String options, List<Job> list, String... hosts) {
        ManualMaster master = ManualMaster.inAllocation(options + " in=1", list);
        master.planner.bookmark(new Event.Bookmarked(1, 0, 0, 0));
        for (int position = 1; position <= hosts.length; position++) {
            join(master, position, hosts[position - 1]);
        }
        return master.go();
    }

    private static ManualMaster join(ManualMaster master, int position, String host) {
        return master.join("n" + position, 1, host, new Membership("" + position, false, false, position, position));
    }
}
