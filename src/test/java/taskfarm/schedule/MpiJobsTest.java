package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.State;

class MpiJobsTest {
    private static ManualMaster onHosts(int hosts, String options, String... settings) {
        ManualMaster master = new ManualMaster(options, jobs(settings));
        for (int i = 1; i <= hosts; i++) {
            master.join("n" + i, 4, "mem=16 gpus=2");
        }
        return master.go();
    }

    private static String layout(Attempt attempt) {
        return attempt.parts().stream()
                .map(part -> part.host() + ":" + part.ranks())
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "ranks=4,n1:4",
        "ranks=6,n1:4 n2:2",
        "ranks=3 cores=2,n1:2 n2:1",
        "ranks=4 mem=5,n1:3 n2:1",
        "ranks=3 gpus=1,n1:2 n2:1",
        "ranks=4 gpus=0.5,n1:4"
    })
    void eachRankTakesTheLinesNeedsOnAsFewHostsAsCanBe(String settings, String expected) {
        assertThat(layout(onHosts(3, "", settings).attempt(1))).isEqualTo(expected);
    }

    @Test
    void jobsShareHostsAndLeaveWholeOnesForWiderJobs() {
        ManualMaster master = onHosts(3, "", "ranks=2", "ranks=2", "ranks=8");

        assertThat(master.attempts().stream().map(MpiJobsTest::layout)).containsExactly("n1:2", "n1:2", "n2:4 n3:4");
    }

    @Test
    void aJobNeverSpansAllocations() {
        ManualMaster master = new ManualMaster("on=KEEP_GOING", jobs("ranks=6", "ranks=9"))
                .join("n1", 4, "")
                .join("m1", 4, "", new Membership("12", false, false))
                .join("m2", 4, "", new Membership("12", false, false))
                .go();

        assertThat(layout(master.attempt(1))).isEqualTo("m1:4 m2:2");
        assertThat(master.state.find(2).reason()).contains("needs ranks=9", "at most 8");
    }

    @Test
    void tooManyCoresForAnyHostPointToRanks() {
        assertThat(onHosts(2, "", "cores=8").state.find(1).reason()).contains("write ranks=8");
    }

    @Test
    void onlyJobsThatEndInTimeFillTheGapBeforeAWideOne() {
        ManualMaster master = onHosts(
                2,
                "",
                "time=100 priority=2",
                "ranks=8 time=50 priority=1",
                "time=200",
                "ranks=2 time=150",
                "time=60",
                "ranks=2 time=90");

        assertThat(master.running()).containsExactlyInAnyOrder(1, 5, 6);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void coresAreFreeOnlyWhenEveryHostIsClear(boolean cancelled) {
        ManualMaster master = onHosts(2, "", "ranks=8", "ranks=8");
        if (cancelled) {
            master.cancel(1);
        }

        master.succeed(1);
        assertThat(master.running()).containsExactly(1);
        assertThat(master.stops).endsWith("1@n2:TERM");

        master.endOn("n2", 1, success(0));
        assertThat(master.stateOf(1)).isEqualTo(cancelled ? State.CANCELLED : State.SUCCEEDED);
        assertThat(master.running()).containsExactly(2);
    }

    @Test
    void ranksThatHadToBeKilledFailTheJob() {
        ManualMaster master =
                onHosts(2, "", "ranks=8").succeed(1).endOn("n2", 1, Outcome.of(Cause.LEFTOVERS, "killed"));

        assertThat(master.stateOf(1)).isEqualTo(State.FAILED);
        assertThat(master.state.find(1).reason()).isEqualTo("killed on n2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatTheJobExitsWithMeansNothingWhereAHostThenProvesLost(boolean succeeds) {
        ManualMaster master = onHosts(3, "", "ranks=8")
                .end(1, succeeds ? success(1) : exit(1))
                .lose(2, 5);

        assertThat(master.stateOf(1)).isEqualTo(State.INTERRUPTED);
        assertThat(master.after(4.9).running()).isEmpty();
        assertThat(layout(master.after(0.1).attempt(1))).isEqualTo("n1:4 n3:4");
    }

    @Test
    void theLossOfAnyHostStopsTheOthers() {
        assertThat(onHosts(2, "", "ranks=8").lose(2, 5).stops).containsExactly("1:TERM");
        assertThat(onHosts(2, "", "ranks=8").lose(1, 5).stops).containsExactly("1@n2:KILL");
    }

    @Test
    void sharesAreSpreadUnlessAJobWaitsForAWholeGpu() {
        assertThat(onHosts(1, "", "gpus=0.25", "gpus=0.25").attempts())
                .flatMap(Attempt::gpus)
                .containsExactly("GPU-0", "GPU-1");
        assertThat(onHosts(1, "", "gpus=0.25", "gpus=0.25", "gpus=1").attempts())
                .flatMap(Attempt::gpus)
                .containsExactly("GPU-0", "GPU-0", "GPU-1");
    }

    @Test
    void theSharesOfOneGpuNeverExceedIt() {
        ManualMaster master = onHosts(1, "", "gpus=0.75", "gpus=0.75", "gpus=0.5", "gpus=0.25");

        assertThat(master.running()).containsExactly(1, 2, 4);
        assertThat(master.succeed(2).attempt(3).gpus()).containsExactly("GPU-1");
    }
}
