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
        Desk desk = new Desk("on=IGNORE", jobs("", "checkpoint=USR1", ""))
                .join("a", 2, "end=1000")
                .go();
        assertThat(desk.after(984.9).stops).isEmpty();
        assertThat(desk.after(0.1).stops).containsExactly("1:TERM", "2:USR1");

        desk.succeed(1).stopped(2, 75);

        assertThat(desk.stateOf(1)).isEqualTo(State.INTERRUPTED);
        assertThat(desk.ending()).isEqualTo(new RunResult(75, false, "the allocation ran out with 3 jobs left"));
        assertThat(desk.resume("").join("a", 2, "").go().attempts())
                .extracting(Attempt::continues)
                .containsExactly(false, true);
    }

    @Test
    void anAllocationShorterThanTheGraceStillWorksAndKillsInTime() {
        Desk desk = new Desk("", jobs(1)).join("a", 1, "end=8").go();

        assertThat(desk.after(5.5).stops).isEmpty();
        assertThat(desk.after(0.25).after(2).after(0.1).stops).containsExactly("1:TERM", "1:KILL");
    }

    @Test
    void eachHostHasItsOwnEnd() {
        Desk desk = new Desk("", jobs(2))
                .join("a", 1, "end=1000")
                .join("lent", 1, "end=100")
                .go();

        desk.after(85).stopped(2, 0).succeed(1);

        assertThat(desk.attempt(2).host()).isEqualTo("a");
        assertThat(desk.succeed(2).after(2).ending().status()).isZero();
    }

    @Test
    void aJobThatCannotEndInTimeIsLeftUnlessItCanSaveItsState() {
        Desk desk = new Desk("", jobs("time=500", "time=50", "time=500 checkpoint=USR1"))
                .join("a", 3, "end=100")
                .go();
        assertThat(desk.running()).containsExactly(3, 2);
        assertThat(desk.state.waits())
                .containsExactly(new Event.Wait(1, 1, "not expected to end before the allocation does"));

        assertThat(desk.end(2, success(50))
                        .end(3, success(500))
                        .after(2)
                        .ending()
                        .status())
                .isEqualTo(75);
    }

    @Test
    void statedTimesAreCorrectedByWhatWasMeasured() {
        Desk desk = new Desk("", jobs("time=500", "time=50", "time=50", "time=50"))
                .join("a", 4, "end=100")
                .go();

        assertThat(desk.succeed(2, 3, 4).running()).containsExactly(1);
    }

    @Test
    void whereNothingFitsTheShortestIsTriedAllTheSame() {
        Desk desk = new Desk("", jobs("time=5000", "time=500"))
                .join("a", 1, "end=100")
                .go();

        assertThat(desk.running()).containsExactly(2);
    }

    @ParameterizedTest
    @CsvSource({"110,false", "175,true"})
    void theTimesOfOtherJobsEndARunOnlyWhereLittleOfItIsLeft(int end, boolean tries) {
        Desk desk = new Desk("", jobs(4)).join("a", 3, "end=" + end).go().after(90);

        for (int serial = 1; serial <= 3; serial++) {
            desk.planner.ended(serial, success(90), desk.now);
        }

        assertThat(desk.after(0).running().contains(4)).isEqualTo(tries);
        assertThat(desk.after(2).ending() == null).isEqualTo(tries);
    }

    @ParameterizedTest
    @CsvSource({"10,143", "950,75"})
    void lastJobsThatTrapTheBatchSystemsTermAreNoSuccess(int seconds, int status) {
        Desk desk = Desk.inAllocation("", jobs(3))
                .join("a", 3, "end=1000")
                .go()
                .succeed(1)
                .tick(seconds);
        assertThat(desk.succeed(2, 3).after(0.2).ending()).isNull();

        assertThat(desk.halt(Signal.TERM, true).ending().status()).isEqualTo(status);
        assertThat(desk.state.inFileOrder())
                .extracting(JobRecord::state)
                .containsExactly(State.SUCCEEDED, State.INTERRUPTED, State.INTERRUPTED);
        assertThat(desk.state.totals().successes()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aTermThatAStalledMasterHearsLateStillWithdrawsWhatCameJustBefore(boolean toTheMaster) {
        Desk desk = Desk.inAllocation("", jobs(2))
                .join("a", 2, "")
                .go()
                .succeed(1)
                .tick(3)
                .succeed(2);

        desk.now = desk.now.plusSeconds(30);
        if (toTheMaster) {
            desk.planner.halt(Signal.TERM, true, desk.now);
        } else {
            desk.planner.hostHalted(1, desk.now);
        }

        assertThat(desk.state.inFileOrder())
                .extracting(JobRecord::state)
                .containsExactly(State.SUCCEEDED, State.INTERRUPTED);
    }

    @Test
    void aRunInAnAllocationLingersOnlyBriefly() {
        Desk desk = Desk.inAllocation("", jobs(1)).join("a", 1, "end=1000").go().succeed(1);

        assertThat(desk.after(0.25).ending().status()).isZero();
    }

    @Test
    void aRunOutsideAnyAllocationWaitsForTheTermOfOneThatHasJoined() {
        Desk desk = new Desk("", jobs(1)).join("a", 1, "end=1000").go().succeed(1);

        assertThat(desk.ending()).isNull();
        assertThat(desk.after(0.25).ending().status()).isZero();
    }

    @Test
    void aResultThatComesAfterTheBatchSystemsTermIsNotBelieved() {
        Desk desk = Desk.inAllocation("", jobs(1))
                .join("a", 1, "")
                .go()
                .halt(Signal.TERM, true)
                .succeed(1);

        assertThat(desk.stateOf(1)).isEqualTo(State.INTERRUPTED);
    }

    @Test
    void aUsersSignalWithdrawsNothing() {
        Desk desk =
                Desk.inAllocation("", jobs(2)).join("a", 2, "").go().succeed(1).halt(Signal.INT, false);

        assertThat(desk.stateOf(1)).isEqualTo(State.SUCCEEDED);
    }

    @Test
    void aJobThatDiesOfTermEndsTheRunOnlyAfterAMoment() {
        Desk desk = Desk.inAllocation("", jobs(3))
                .join("a", 2, "")
                .go()
                .end(1, TERMINATED)
                .after(1.9);
        assertThat(desk.running()).containsExactly(2);
        assertThat(desk.stops).isEmpty();

        assertThat(desk.after(0.1).stopped(2, 0).ending())
                .isEqualTo(new RunResult(143, false, "the job on line 1 failed"));
    }

    @ParameterizedTest
    @CsvSource({"0,true", "0,false", "1,true"})
    void aHaltedHostsResultsAreWithdrawnAndTheRunGoesOn(int retries, boolean diesOfTerm) {
        Desk desk = Desk.inAllocation("retries=" + retries, jobs(2))
                .join("a", 1, "")
                .join("lent", 1, "")
                .go();
        desk.succeed(1).end(2, diesOfTerm ? TERMINATED : exit(1));

        desk.planner.hostHalted(2, desk.now);
        desk.lose(2, 0).after(2);

        assertThat(desk.attempt(2).host()).isEqualTo("a");
        assertThat(desk.state.find(2).retries().charged()).isZero();
        assertThat(desk.succeed(2).after(2).ending().status()).isZero();
    }

    @Test
    void aCheckpointIsContinuedInTheSameRunAtNoCost() {
        Desk desk = new Desk("", jobs("checkpoint=USR1"))
                .join("a", 1, "")
                .go()
                .after(60)
                .end(1, exit(75));

        assertThat(desk.attempt(1).continues()).isTrue();
        assertThat(desk.state.totals().checkpoints()).isEqualTo(1);
    }

    @Test
    void aJobThatOnlyEverAsksToBeContinuedRestsAndThenFails() {
        Desk desk = new Desk("", jobs("checkpoint=USR1")).join("a", 1, "").go();

        for (int i = 0; i < Checkpoints.MOST_HASTY; i++) {
            assertThat(desk.end(1, exit(75)).running()).isEmpty();
            desk.after(0.1);
        }

        assertThat(desk.ending().status()).isEqualTo(1);
        assertThat(desk.state.failures().get(0).reason()).contains("100 times in a row");
    }
}
