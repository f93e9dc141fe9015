package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Signal;
import taskfarm.schedule.AttemptResults.Checkpoints;
import taskfarm.state.JobRecord;

class AllocationEndTest {
    private static final Outcome TERMINATED = Given.outcome(Cause.SIGNAL, null, Signal.TERM, 1);

    @Test
    void jobsAreStoppedAGraceAndAMarginBeforeTheEndWhateverTheyThenExitWith() {
        ManualMaster master = new ManualMaster("on=IGNORE", jobs("", "checkpoint=USR1", ""))
                .join("a", 2, "end=1000")
                .go();
        assertThat(master.after(984.9).stops).isEmpty();
        assertThat(master.after(0.1).stops).containsExactly("1:TERM", "2:USR1");

        master.succeed(1).stopped(2, 75);

        assertThat(master.stateOf(1)).isEqualTo(State.INTERRUPTED);
        assertThat(master.result()).isEqualTo(new RunResult(75, false, "the allocation ran out with 3 jobs left"));
        assertThat(master.resume("").join("a", 2, "").go().attempts())
                .extracting(Attempt::continues)
                .containsExactly(false, true);
    }

    @Test
    void anAllocationShorterThanTheGraceStillWorksAndKillsInTime() {
        ManualMaster master =
                new ManualMaster("", jobs(1)).join("a", 1, "end=8").go();

        assertThat(master.after(5.5).stops).isEmpty();
        assertThat(master.after(0.25).after(2).after(0.1).stops).containsExactly("1:TERM", "1:KILL");
    }

    @Test
    void eachHostHasItsOwnEnd() {
        ManualMaster master = new ManualMaster("", jobs(2))
                .join("a", 1, "end=1000")
                .join("lent", 1, "end=100")
                .go();

        master.after(85).stopped(2, 0).succeed(1);

        assertThat(master.attempt(2).host()).isEqualTo("a");
        assertThat(master.succeed(2).after(2).result().status()).isZero();
    }

    @Test
    void aJobThatCannotEndInTimeIsLeftUnlessItCanSaveItsState() {
        ManualMaster master = new ManualMaster("", jobs("time=500", "time=50", "time=500 checkpoint=USR1"))
                .join("a", 3, "end=100")
                .go();
        assertThat(master.running()).containsExactly(3, 2);
        assertThat(master.state.waits())
                .containsExactly(new Event.Wait(1, 1, "not expected to end before the allocation does"));

        assertThat(master.end(2, success(50))
                        .end(3, success(500))
                        .after(2)
                        .result()
                        .status())
                .isEqualTo(75);
    }

    @Test
    void statedTimesAreCorrectedByWhatWasMeasured() {
        ManualMaster master = new ManualMaster("", jobs("time=500", "time=50", "time=50", "time=50"))
                .join("a", 4, "end=100")
                .go();

        assertThat(master.succeed(2, 3, 4).running()).containsExactly(1);
    }

    @Test
    void whereNothingFitsTheShortestIsTriedAllTheSame() {
        ManualMaster master = new ManualMaster("", jobs("time=5000", "time=500"))
                .join("a", 1, "end=100")
                .go();

        assertThat(master.running()).containsExactly(2);
    }

    @ParameterizedTest
    @CsvSource({"110,false", "175,true"})
    void theTimesOfOtherJobsEndARunOnlyWhereLittleOfItIsLeft(int end, boolean tries) {
        ManualMaster master =
                new ManualMaster("", jobs(4)).join("a", 3, "end=" + end).go().after(90);

        for (int serial = 1; serial <= 3; serial++) {
            master.planner.ended(serial, success(90), 0, null, master.now);
        }

        assertThat(master.after(0).running().contains(4)).isEqualTo(tries);
        assertThat(master.after(2).result() == null).isEqualTo(tries);
    }

    @ParameterizedTest
    @CsvSource({"10,143", "950,75"})
    void lastJobsThatTrapTheBatchSystemsTermAreNoSuccess(int seconds, int status) {
        ManualMaster master = ManualMaster.inAllocation("", jobs(3))
                .join("a", 3, "end=1000")
                .go()
                .succeed(1)
                .tick(seconds);
        assertThat(master.succeed(2, 3).after(0.2).result()).isNull();

        assertThat(master.halt(Signal.TERM, true).result().status()).isEqualTo(status);
        assertThat(master.state.inFileOrder())
                .extracting(JobRecord::state)
                .containsExactly(State.SUCCEEDED, State.INTERRUPTED, State.INTERRUPTED);
        assertThat(master.state.totals().successes()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aTermThatAStalledMasterHearsLateStillWithdrawsWhatCameJustBefore(boolean toTheMaster) {
        ManualMaster master = ManualMaster.inAllocation("", jobs(2))
                .join("a", 2, "")
                .go()
                .succeed(1)
                .tick(3)
                .succeed(2);

        master.now = master.now.plusSeconds(30);
        if (toTheMaster) {
            master.planner.halt(Signal.TERM, true, master.now);
        } else {
            master.planner.hostHalted(1, master.now);
        }

        assertThat(master.state.inFileOrder())
                .extracting(JobRecord::state)
                .containsExactly(State.SUCCEEDED, State.INTERRUPTED);
    }

    @Test
    void aRunInAnAllocationLingersOnlyBriefly() {
        ManualMaster master = ManualMaster.inAllocation("", jobs(1))
                .join("a", 1, "end=1000")
                .go()
                .succeed(1);

        assertThat(master.after(0.25).result().status()).isZero();
    }

    @Test
    void aRunOutsideAnyAllocationWaitsForTheTermOfOneThatHasJoined() {
        ManualMaster master =
                new ManualMaster("", jobs(1)).join("a", 1, "end=1000").go().succeed(1);

        assertThat(master.result()).isNull();
        assertThat(master.after(0.25).result().status()).isZero();
    }

    @Test
    void aResultThatComesAfterTheBatchSystemsTermIsNotBelieved() {
        ManualMaster master = ManualMaster.inAllocation("", jobs(1))
                .join("a", 1, "")
                .go()
                .halt(Signal.TERM, true)
                .succeed(1);

        assertThat(master.stateOf(1)).isEqualTo(State.INTERRUPTED);
    }

    @Test
    void aUsersSignalWithdrawsNothing() {
        ManualMaster master = ManualMaster.inAllocation("", jobs(2))
                .join("a", 2, "")
                .go()
                .succeed(1)
                .halt(Signal.INT, false);

        assertThat(master.stateOf(1)).isEqualTo(State.SUCCEEDED);
    }

    @Test
    void aJobThatDiesOfTermEndsTheRunOnlyAfterAMoment() {
        ManualMaster master = ManualMaster.inAllocation("", jobs(3))
                .join("a", 2, "")
                .go()
                .end(1, TERMINATED)
                .after(1.9);
        assertThat(master.running()).containsExactly(2);
        assertThat(master.stops).isEmpty();

        assertThat(master.after(0.1).stopped(2, 0).result())
                .isEqualTo(new RunResult(143, false, "the job on line 1 failed"));
    }

    @ParameterizedTest
    @CsvSource({"0,true", "0,false", "1,true"})
    void aHaltedHostsResultsAreWithdrawnAndTheRunGoesOn(int retries, boolean diesOfTerm) {
        ManualMaster master = ManualMaster.inAllocation("retries=" + retries, jobs(2))
                .join("a", 1, "")
                .join("lent", 1, "")
                .go();
        master.succeed(1).end(2, diesOfTerm ? TERMINATED : exit(1));

        master.planner.hostHalted(2, master.now);
        master.lose(2, 0).after(2);

        assertThat(master.attempt(2).host()).isEqualTo("a");
        assertThat(master.state.find(2).retries().charged()).isZero();
        assertThat(master.succeed(2).after(2).result().status()).isZero();
    }

    @Test
    void aCheckpointIsContinuedInTheSameRunAtNoCost() {
        ManualMaster master = new ManualMaster("", jobs("checkpoint=USR1"))
                .join("a", 1, "")
                .go()
                .after(60)
                .end(1, exit(75));

        assertThat(master.attempt(1).continues()).isTrue();
        assertThat(master.state.totals().checkpoints()).isEqualTo(1);
    }

    @Test
    void aJobThatOnlyEverAsksToBeContinuedRestsAndThenFails() {
        ManualMaster master =
                new ManualMaster("", jobs("checkpoint=USR1")).join("a", 1, "").go();

        for (int i = 0; i < Checkpoints.MAX_QUICK_EXITS; i++) {
            assertThat(master.end(1, exit(75)).running()).isEmpty();
            master.after(0.1);
        }

        assertThat(master.result().status()).isEqualTo(1);
        assertThat(master.state.failures().get(0).reason()).contains("100 times in a row");
    }
}
