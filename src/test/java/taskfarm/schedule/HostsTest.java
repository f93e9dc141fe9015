package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;

import java.time.Instant;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.state.FailureGroup;
import taskfarm.state.HostRecord;

class HostsTest {

    @Test
    void aLostHostsJobRunsElsewhereUnchargedOnceTheFenceHasPassed() {
        ManualMaster master = new ManualMaster("", jobs(1))
                .join("a", 1, "")
                .join("b", 1, "")
                .go()
                .lose(1, 30);
        master.planner.ended(1, success(1), 0, null, master.now);
        assertThat(master.after(29.9).running()).isEmpty();
        assertThat(master.result()).isNull();

        assertThat(master.after(0.1).attempt(1).host()).isEqualTo("b");
        assertThat(master.succeed(1).result().status()).isZero();
        assertThat(master.state.hosts())
                .extracting(HostRecord::up, HostRecord::whyLeft)
                .containsExactly(tuple(false, "silent"), tuple(true, ""));
    }

    @Test
    void withEveryHostLostTheFarmHasFailedOnceItsJobsAreSurelyDead() {
        ManualMaster master =
                new ManualMaster("on=IGNORE", jobs(2)).join("a", 1, "").go().lose(1, 30);

        assertThat(master.result()).isNull();
        assertThat(master.after(30).result()).isEqualTo(new RunResult(70, false, "every host was lost"));
    }

    @Test
    void aJobThatOnlyALostHostCouldTakeStaysPending() {
        ManualMaster master = new ManualMaster("", jobs("gpus=1", "gpus=1", ""))
                .join("a", 1, "gpus=1")
                .join("b", 1, "")
                .go();

        master.lose(1, 0).succeed(3);

        assertThat(master.stateOf(2)).isEqualTo(State.PENDING);
        assertThat(master.result()).isEqualTo(new RunResult(70, false, "only a lost host could take the 2 jobs left"));
    }

    @Test
    void aJobThatTakesDownThreeHostsFailsAndItsNeighboursDoNot() {
        ManualMaster master =
                new ManualMaster("on=KEEP_GOING", jobs(3)).join("h1", 3, "").go();
        for (int lost = 1; lost <= 3; lost++) {
            master.join("h" + (lost + 1), 3, "").lose(lost, 0);
        }

        master.succeed(2, 3);

        assertThat(master.state.failures())
                .extracting(FailureGroup::cause, FailureGroup::count)
                .containsExactly(tuple(Cause.KILLS_HOSTS, 1));
        assertThat(master.result()).isEqualTo(new RunResult(1, true, ""));
    }

    @Test
    void hostsThatLeaveWithTheirAllocationsCountAgainstNobody() {
        ManualMaster master =
                new ManualMaster("", jobs(1)).join("h1", 1, "end=100").go();

        for (int lost = 1; lost <= 4; lost++) {
            master.join("h" + (lost + 1), 1, "end=" + (lost + 1) * 100);
            master.now = Given.EPOCH.plusSeconds(lost * 100);
            master.lose(lost, 0);
        }

        assertThat(master.attempt(1).number()).isEqualTo(5);
    }

    @Test
    void anAgentThatStopsAJobUnaskedGetsNoMoreForAMoment() {
        ManualMaster master =
                new ManualMaster("", jobs(1)).join("a", 1, "").go().stopped(1, 0);
        assertThat(master.running()).isEmpty();
        assertThat(master.result()).isNull();

        assertThat(master.after(2).running()).containsExactly(1);
    }

    @Test
    void aRetryWaitsForAnotherHostWithAGoodRecord() {
        ManualMaster master = new ManualMaster("retries=1", jobs(3))
                .join("a", 1, "")
                .join("b", 1, "")
                .join("c", 1, "")
                .go();

        assertThat(master.end(1, exit(1)).end(2, exit(1)).running()).containsExactly(3);
        assertThat(master.succeed(3).attempt(1).host()).isEqualTo("c");
    }

    @Test
    void aMissingDirectoryIsNotRetriedOnTheOnlyHost() {
        ManualMaster master =
                new ManualMaster("retries=3", jobs(1)).join("a", 1, "").go();

        assertThat(master.end(1, Outcome.of(Cause.NO_DIRECTORY, "")).stateOf(1)).isEqualTo(State.NOT_STARTED);
    }

    @Test
    void aRepairedHostEarnsItsShareBack() {
        Instant repaired = Given.EPOCH.plusSeconds(200);
        Simulation farm =
                new Simulation(a -> a.host().equals("b") && a.start().isBefore(repaired) ? exit(1) : success(10));
        farm.begin("retries=1", jobs(2000)).join(host("a", ""), 8).join(host("b", ""), 8);

        assertThat(farm.run().status()).isZero();

        assertThat(farm.state.hosts()).noneMatch(HostRecord::bad);
        assertThat(farm.started.stream()
                        .skip(1200)
                        .filter(a -> a.host().equals("b"))
                        .count())
                .isGreaterThan(380);
    }

    @Test
    void failedProbesCostNoJobAndTheVerdictSurvivesAResume() {
        Function<Attempt, Outcome> world = attempt -> attempt.host().equals("b") ? exit(1) : success(10);
        Simulation farm = new Simulation(world).begin("on=KEEP_GOING", jobs(500));
        farm.join(host("a", ""), 4).join(host("b", ""), 4).run();
        assertThat(farm.state.count(State.FAILED)).isLessThan(12).isLessThan((int)
                farm.state.hosts().get(1).failures());

        farm.begin("", jobs(500)).join(host("a2", ""), 4).join(host("b", ""), 4);

        assertThat(farm.state.hosts().get(1).bad()).isTrue();
        assertThat(farm.run().status()).isZero();
    }

    @Test
    void aSuspectHostStillGetsTheJobsThatNoOtherCanTake() {
        Simulation farm = new Simulation(attempt -> attempt.host().equals("b") ? exit(1) : success(10));
        farm.begin("on=KEEP_GOING", jobs(200, serial -> serial <= 100 ? "host=b" : "host=a"));

        farm.join(host("a", ""), 10).join(host("b", ""), 1).run();

        assertThat(farm.started).hasSize(200);
        assertThat(farm.seconds()).isEqualTo(100);
    }
}
