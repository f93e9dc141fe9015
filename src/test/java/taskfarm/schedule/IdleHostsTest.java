package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.jobs;

import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Event;
import taskfarm.state.HostRecord;

class IdleHostsTest {
    private static ManualMaster onFourHosts(String options, String... settings) {
        ManualMaster master = new ManualMaster("release=1 " + options, jobs(settings));
        for (int i = 1; i <= 4; i++) {
            master.join("n" + i, 4, i == 4 ? "gpus=1 mem=128" : "");
        }
        return master;
    }

    /** The hosts that are kept where the batch system takes back all that it is offered. */
    private static String kept(ManualMaster master) {
        for (int answered = 0; master.after(1).released.size() > answered; answered++) {
            master.planner.released("", master.now);
        }
        return master.state.hosts().stream()
                .filter(HostRecord::up)
                .map(HostRecord::name)
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "'', n1",
        "after=a, n1",
        "after=a cores=4, n1 n2",
        "after=a gpus=1, n1 n4",
        "after=a mem=100, n1 n4",
        "after=a ranks=12, n1 n2 n3 n4",
        "after=a host=n3, n1 n3",
        "name=a cores=2, n1"
    })
    void whatIsStillToRunKeepsItsHosts(String second, String expected) {
        assertThat(kept(onFourHosts("", "name=a", second).go())).isEqualTo(expected);
    }

    @Test
    void jobsThatWaitForAGpuKeepNoOtherHost() {
        assertThat(kept(onFourHosts("", "gpus=1", "gpus=1", "gpus=1").go())).isEqualTo("n1 n4");
    }

    @Test
    void whereAReleaseBreaksMpiJobsItWaitsForTheLast() {
        ManualMaster master = onFourHosts("", "name=a", "name=b after=a ranks=6", "after=b host=n1");
        master.planner.limitReleases(false, true);

        assertThat(kept(master.go())).isEqualTo("n1 n2 n3 n4");
        assertThat(kept(master.succeed(1).tick(3))).isEqualTo("n1 n2 n3 n4");
        master.succeed(2).endOn(master.attempt(2).parts().get(1).host(), 2, Given.success(1));
        assertThat(kept(master.tick(3))).isEqualTo("n1");
    }

    @Test
    void aRetryThatIsLikelyKeepsAnotherHost() {
        ManualMaster master = onFourHosts("retries=2 on=KEEP_GOING", "", "host=n1");
        master.planner.step(master.now, true);

        assertThat(kept(master.end(2, exit(1)).succeed(2).go())).isEqualTo("n1 n2");
        assertThat(kept(onFourHosts("retries=2", "").go())).isEqualTo("n1");
        assertThat(kept(onFourHosts("retries=2", "mem=40").go())).isEqualTo("n1 n4");
    }

    @Test
    void afterARefusalTheHostsWorkOn() {
        ManualMaster master = onFourHosts("", "cores=4").go().tick(3);

        master.planner.released("Access denied", master.now);
        master.add("ranks=12");

        assertThat(master.running()).containsExactly(1, 2);
        assertThat(master.succeed(1).tick(3).released).hasSize(1);
        assertThat(master.all(Event.Left.class)).isEmpty();
        assertThat(master.state.notes())
                .singleElement()
                .extracting(Event.Noted::text)
                .asString()
                .contains("Access denied");
    }

    @ParameterizedTest
    @CsvSource({"'', given back to the batch system", "Access denied, silent"})
    void anAgentThatEndsBeforeTheAnswerIsLostOnlyIfThatIsARefusal(String refusal, String reason) {
        ManualMaster master = onFourHosts("", "").go().lose(2, 5);

        master.planner.released(refusal, master.now);

        assertThat(master.state.hosts().get(1).whyLeft()).isEqualTo(reason);
    }

    @Test
    void aSingleChanceIsKeptUntilMostHostsAreIdle() {
        ManualMaster master = onFourHosts("", "cores=4", "cores=4", "cores=4");
        master.planner.limitReleases(true, false);

        assertThat(master.go().tick(60).released).isEmpty();
        assertThat(master.succeed(3).tick(5).released).isEmpty();
        assertThat(master.tick(5).released).containsExactly(List.of(3, 4));
    }
}
