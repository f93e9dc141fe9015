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
        ManualMaster master =
                new ManualMaster("", jobs(3)).join("a", 1, "").go().succeed(1, 2);
        assertThat(master.result()).isNull();

        assertThat(master.succeed(3).result()).isEqualTo(new RunResult(0, true, ""));
        assertThat(master.all(Event.Started.class))
                .allMatch(started -> started.attempt().worker() == 1);
        assertThat(master.all(Event.Waiting.class)).isEmpty();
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
        ManualMaster master =
                new ManualMaster("", jobs(3)).join("a", 2, "").go().end(1, Given.outcome(cause, exit, signal, 1));
        assertThat(master.stops).containsExactly("2:TERM");
        assertThat(master.result()).isNull();

        assertThat(master.stopped(2, 0).result()).isEqualTo(new RunResult(status, false, "the job on line 1 failed"));
        assertThat(List.of(master.stateOf(2), master.stateOf(3))).containsExactly(State.INTERRUPTED, State.PENDING);
    }

    @ParameterizedTest
    @CsvSource({"KEEP_GOING,EXIT,1", "IGNORE,EXIT,0", "STOP,NO_DIRECTORY,1", "IGNORE,NO_DIRECTORY,0"})
    void theListIsWorkedToItsEnd(String onFailure, Cause cause, int status) {
        ManualMaster master =
                new ManualMaster("on=" + onFailure, jobs(2)).join("a", 1, "").go();

        assertThat(master.end(1, Outcome.of(cause, "")).succeed(2).result()).isEqualTo(new RunResult(status, true, ""));
    }

    @Test
    void maxFailuresLetsRunningJobsEnd() {
        ManualMaster master =
                new ManualMaster("on=DRAIN max=2", jobs(5)).join("a", 2, "").go();
        master.end(1, exit(3)).end(2, exit(3));
        assertThat(master.running()).containsExactly(3);
        assertThat(master.stops).isEmpty();

        assertThat(master.succeed(3).result()).isEqualTo(new RunResult(1, false, "--max-failures 2 was reached"));
    }

    @Test
    void onlyTheLastFailureCountsAndAResumeGivesTheRetriesBack() {
        ManualMaster master =
                new ManualMaster("retries=1", jobs(2)).join("a", 2, "").go().succeed(2);
        assertThat(master.end(1, exit(3)).end(1, exit(4)).result().status()).isEqualTo(4);

        master.resume("retries=1").join("a", 2, "").go().end(1, exit(3));

        assertThat(master.running()).containsExactly(1);
        assertThat(master.attempt(1).number()).isEqualTo(4);
        assertThat(master.succeed(1).result().status()).isZero();
    }

    @Test
    void aSignalStopsJobsAndASecondKillsThemEvenUnderNoexit() {
        ManualMaster master = new ManualMaster("on=IGNORE", jobs("", "checkpoint=USR1", ""))
                .join("a", 2, "")
                .go();

        master.halt(Signal.INT, false).stopped(1, 0).halt(Signal.TERM, false).stopped(2, 0);

        assertThat(master.stops).containsExactly("1:TERM", "2:USR1", "2:KILL");
        assertThat(master.result()).isEqualTo(new RunResult(130, false, "stopped by SIGINT"));
    }

    @Test
    void aResultThatComesTwiceOrWasNeverAskedForIsIgnored() {
        ManualMaster master =
                new ManualMaster("", jobs(2)).join("a", 1, "").go().succeed(1);

        master.planner.ended(1, exit(3), 0, null, master.now);
        master.planner.ended(99, success(1), 0, null, master.now);

        assertThat(master.all(Event.Ended.class)).hasSize(1);
    }

    @Test
    void stayWaitsForAddedJobsAndSpreadsThem() {
        ManualMaster master = new ManualMaster("on=KEEP_GOING stay=1", List.of())
                .join("a", 2, "")
                .join("b", 2, "")
                .go();
        assertThat(master.result()).isNull();

        for (Job added : jobs(2)) {
            master.planner.add(List.of(added), (job, input) -> true, master.now);
            master.after(0);
        }

        assertThat(master.attempts()).extracting(Attempt::host).containsExactly("a", "b");
        assertThat(master.lose(1, 0).lose(2, 0).after(60).result()).isNull();
    }
}
