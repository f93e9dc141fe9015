package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.state.HostRecord;

class JobPlacementTest {

    @Test
    void statedTimesGoFirstAndLongestFirst() {
        ManualMaster master = new ManualMaster("", jobs("", "time=5", "mem=1", "time=9 cores=2", ""))
                .join("a", 8, "")
                .go();

        assertThat(master.running()).containsExactly(4, 2, 1, 3, 5);
    }

    @Test
    void aJobTakesThePlaceOfAsManyWorkersAsItsCoresNeed() {
        ManualMaster master = new ManualMaster("per=4", jobs("cores=5", "", ""))
                .join("a", 3, "")
                .go();

        assertThat(master.attempts())
                .extracting(Attempt::worker, Attempt::cores)
                .containsExactly(tuple(1, 5), tuple(2, 4));
    }

    @Test
    void ranksOfOneHostShareItsMemoryAndGpus() {
        ManualMaster master = new ManualMaster("", jobs("mem=3", "mem=3", "gpus=1", "gpus=1", "cores=2"));
        for (int rank = 1; rank <= 4; rank++) {
            assertThat(master.planner.join(7, host("a", "mem=4 gpus=1"), 1, Given.OWN, master.now))
                    .isEqualTo(rank);
        }

        assertThat(master.go().running()).containsExactly(1, 3, 5);
        assertThat(master.succeed(3).attempt(4).gpus()).containsExactly("GPU-0");
        assertThat(master.state.hosts()).extracting(HostRecord::workers).containsExactly(4);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"host=b", "host=[b-d]*", "arch=aarch64", "cpu=sve", "mhz=3000", "gpus=1", "mem=100", "cores=3"})
    void aJobGoesToTheHostThatMeetsItsNeed(String need) {
        ManualMaster master = new ManualMaster("", jobs(need)).join("a", 2, "");

        master.join("b.example", 3, "arch=aarch64 cpu=sve mhz=3000 gpus=1 mem=128")
                .go();

        assertThat(master.attempt(1).host()).isEqualTo("b.example");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cores=9        | needs cores=9, but no host has more than 8; if it is an MPI job, which may span hosts, write ranks=9 in place of that
            mem=65         | needs mem=65G, but no host has more than 64G
            gpus=3         | needs gpus=3, but no host has more than 2
            mhz=2001       | needs mhz=2001, but no host has more than 2000
            host=c*        | needs host=c*, but no host has such a name
            cpu=sve        | needs cpu=sve, but no host has that CPU flag
            arch=aarch64   | needs arch=aarch64, but no host has that architecture (a is x86_64)
            gpus=1 cores=5 | needs cores=5, but no host that meets its other needs has more than 4; if it is an MPI job, which may span hosts, write ranks=5 in place of that
            """)
    void aJobThatNoHostCanTakeIsRefusedOnceAllHaveReported(String need, String reason) {
        ManualMaster master = new ManualMaster("", jobs(need, need, ""))
                .join("a", 8, "")
                .join("b", 4, "gpus=2")
                .after(0);
        assertThat(master.stateOf(1)).isEqualTo(State.PENDING);

        assertThat(master.go().all(Event.Refused.class))
                .containsExactly(new Event.Refused(1, reason), new Event.Refused(2, reason));
        assertThat(master.succeed(3).result()).isEqualTo(new RunResult(1, true, ""));
    }

    @Test
    void underStayItWaitsForAHostAndSaysWhyOnce() {
        ManualMaster master = new ManualMaster("on=KEEP_GOING stay=1", jobs("gpus=1", "gpus=1"))
                .join("a", 2, "")
                .go()
                .after(60)
                .after(60);
        assertThat(master.all(Event.Waiting.class)).hasSize(1);
        assertThat(master.state.waits())
                .containsExactly(new Event.Wait(2, 1, "needs gpus=1, but no host has more than 0"));

        master.join("b", 2, "gpus=1").after(60);

        assertThat(master.running()).containsExactly(1);
        assertThat(master.state.waits()).containsExactly(new Event.Wait(1, 2, "no host has room now for its gpus=1"));
    }

    @Test
    void smallJobsFillGapsButDoNotStarveAWideOne() {
        ManualMaster master = new ManualMaster("", jobs(100, serial -> serial == 2 ? "cores=4" : ""))
                .join("a", 4, "")
                .go();
        assertThat(master.running()).containsExactly(1, 3, 4, 5);

        master.succeed(1, 3, 4, 5, 6);

        assertThat(master.running()).containsExactly(2);
    }

    @Test
    void jobsThatEndBeforeTheWideOneCanStartStillPassIt() {
        List<Job> list = jobs(30, serial -> serial == 1 ? "time=100" : serial == 2 ? "time=90 cores=2" : "time=10");
        ManualMaster master = new ManualMaster("", list).join("a", 2, "").go();

        for (int serial = 3; serial <= 12; serial++) {
            master.after(10).end(serial, success(10));
        }

        assertThat(master.running()).containsExactly(1);
        assertThat(master.succeed(1).running()).containsExactly(2);
    }

    @Test
    void aJobThatWaitsForAGpuIdlesNoCore() {
        ManualMaster master = new ManualMaster("", jobs(30, serial -> serial <= 2 ? "gpus=1" : ""))
                .join("a", 2, "gpus=1")
                .go();

        master.succeed(3, 4, 5, 6, 7, 8);

        assertThat(master.succeed(1).running()).containsExactly(9, 2);
    }

    @Test
    void pinnedJobsGetTheirOwnCpusWithinANumaNode() {
        ManualMaster master = new ManualMaster("pin=1", jobs("cores=3", "cores=2", "", "cores=2", "", "cores=6"))
                .join("a", 9, "")
                .go();
        assertThat(master.attempts())
                .extracting(Attempt::cpus)
                .containsExactly(List.of(0, 1, 2), List.of(4, 5), List.of(3), List.of(6, 7), List.of());

        assertThat(master.succeed(1, 2, 3).attempt(6).cpus()).containsExactly(0, 1, 2, 3, 4, 5);
    }

    @Test
    void memoryDoublesUpToWhatAHostHasAndAResumeRemembers() {
        Outcome outgrown = Given.outcome(Cause.OUT_OF_MEMORY, null, 9, 1);
        ManualMaster master = new ManualMaster("retries=2", jobs("mem=3"))
                .join("a", 1, "mem=10")
                .go();

        assertThat(master.end(1, outgrown).attempt(1).memory()).isEqualTo(6 * Given.GIB);
        assertThat(master.end(1, outgrown).attempt(1).memory()).isEqualTo(10 * Given.GIB);
        assertThat(master.resume("").join("b", 1, "mem=8").go().attempt(1).memory())
                .isEqualTo(8 * Given.GIB);
    }

    @ParameterizedTest
    @CsvSource({
        "n*,n01,true",
        "n?,n01,false",
        "*1,n011,true",
        "N0[1-3],n02,true",
        "n0[!1-3],n02,false",
        "n[,n[,true",
        "*a*b,aab,true"
    })
    void globs(String glob, String name, boolean matches) {
        assertThat(Demand.hasName(Given.host(name, ""), glob)).isEqualTo(matches);
    }
}
