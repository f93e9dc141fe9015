package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Signal;

class FailurePolicyTest {

    @Test
    void oneWorkerRunsTheListInOrderAndEndsAtOnce() {
        Desk desk = new Desk("", jobs(3)).join("a", 1, "").go().succeed(1, 2);
        assertThat(desk.ending()).isNull();

        assertThat(desk.succeed(3).ending()).isEqualTo(new RunResult(0, true, ""));
        assertThat(desk.all(Event.Started.class))
                .allMatch(started -> started.attempt().worker() == 1);
        assertThat(desk.all(Event.Waiting.class)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "EXIT,3,,3",
        "EXIT,143,,143",
        "EXIT,2,,1",
        "EXIT,70,,1",
        "EXIT,75,,1",
        "SIGNAL,,11,139",
        "SIGNAL,,15,143",
        "TIMEOUT,,15,124",
        "CANNOT_START,126,,126",
        "CANNOT_START,127,,127",
        "MISSING_OUTPUT,0,,1",
        "OUT_OF_MEMORY,,9,1"
    })
    void theFirstFailureStopsTheOthersAndGivesTheStatus(Cause cause, Integer exit, Integer signal, int status) {
        Desk desk = new Desk("", jobs(3)).join("a", 2, "").go().end(1, Given.outcome(cause, exit, signal, 1));
        assertThat(desk.stops).containsExactly("2:TERM");
        assertThat(desk.ending()).isNull();

        assertThat(desk.stopped(2, 0).ending()).isEqualTo(new RunResult(status, false, "the job on line 1 failed"));
        assertThat(List.of(desk.stateOf(2), desk.stateOf(3))).containsExactly(State.INTERRUPTED, State.PENDING);
    }

    @ParameterizedTest
    @CsvSource({"KEEP_GOING,EXIT,1", "IGNORE,EXIT,0", "STOP,NO_DIRECTORY,1", "IGNORE,NO_DIRECTORY,0"})
    void theListIsWorkedToItsEnd(String onFailure, Cause cause, int status) {
        Desk desk = new Desk("on=" + onFailure, jobs(2)).join("a", 1, "").go();

        assertThat(desk.end(1, Outcome.of(cause, "")).succeed(2).ending()).isEqualTo(new RunResult(status, true, ""));
    }

    @Test
    void maxFailuresLetsRunningJobsEnd() {
        Desk desk = new Desk("on=DRAIN max=2", jobs(5)).join("a", 2, "").go();
        desk.end(1, exit(3)).end(2, exit(3));
        assertThat(desk.running()).containsExactly(3);
        assertThat(desk.stops).isEmpty();

        assertThat(desk.succeed(3).ending()).isEqualTo(new RunResult(1, false, "--max-failures 2 was reached"));
    }

    @Test
    void onlyTheLastFailureCountsAndAResumeGivesTheRetriesBack() {
        Desk desk = new Desk("retries=1", jobs(2)).join("a", 2, "").go().succeed(2);
        assertThat(desk.end(1, exit(3)).end(1, exit(4)).ending().status()).isEqualTo(4);

        desk.resume("retries=1").join("a", 2, "").go().end(1, exit(3));

        assertThat(desk.running()).containsExactly(1);
        assertThat(desk.attempt(1).number()).isEqualTo(4);
        assertThat(desk.succeed(1).ending().status()).isZero();
    }

    @Test
    void aSignalStopsJobsAndASecondKillsThemEvenUnderNoexit() {
        Desk desk = new Desk("on=IGNORE", jobs("", "checkpoint=USR1", ""))
                .join("a", 2, "")
                .go();

        desk.halt(Signal.INT, false).stopped(1, 0).halt(Signal.TERM, false).stopped(2, 0);

        assertThat(desk.stops).containsExactly("1:TERM", "2:USR1", "2:KILL");
        assertThat(desk.ending()).isEqualTo(new RunResult(130, false, "stopped by SIGINT"));
    }

    @Test
    void aResultThatComesTwiceOrWasNeverAskedForIsIgnored() {
        Desk desk = new Desk("", jobs(2)).join("a", 1, "").go().succeed(1);

        desk.planner.ended(1, exit(3), desk.now);
        desk.planner.ended(99, success(1), desk.now);

        assertThat(desk.all(Event.Ended.class)).hasSize(1);
    }

    @Test
    void stayWaitsForAddedJobsAndSpreadsThem() {
        Desk desk = new Desk("on=KEEP_GOING stay=1", List.of())
                .join("a", 2, "")
                .join("b", 2, "")
                .go();
        assertThat(desk.ending()).isNull();

        for (Job added : jobs(2)) {
            desk.planner.add(added);
            desk.after(0);
        }

        assertThat(desk.attempts()).extracting(Attempt::host).containsExactly("a", "b");
        assertThat(desk.lose(1, 0).lose(2, 0).after(60).ending()).isNull();
    }
}
