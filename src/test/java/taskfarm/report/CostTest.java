package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.schedule.RunResult;
import taskfarm.state.Cost;

class CostTest {
    private final FakeRun run = new FakeRun();

    private List<String> summary() {
        return ClosingSummary.lines(run.state, new RunResult(0, true, ""), run.now);
    }

    @Test
    void everyCoreSecondThatWasHeldIsAccountedFor() {
        run.begin().jobs(3).seconds(5).join("n1", 8);
        Attempt wide = run.start(1, 1, "n1", Build.DEFAULT, 4);
        Attempt bad = run.start(2, 2);
        Attempt last = run.seconds(10).fail(bad, "exit 3").start(3, 2);
        run.seconds(10).succeed(wide).seconds(10).succeed(last).finish(1);

        Cost cost = run.state.cost(run.now);

        assertThat(cost.held()).isEqualTo(8 * 35);
        assertThat(cost.used()).isEqualTo(4 * 20 + 10 + 20);
        assertThat(cost.wasted())
                .isEqualTo(Map.of(
                        Cost.Waste.START,
                        40.0,
                        Cost.Waste.IDLE,
                        30.0,
                        Cost.Waste.TAIL,
                        100.0,
                        Cost.Waste.FAILED,
                        10.0,
                        Cost.Waste.STOPPED,
                        0.0,
                        Cost.Waste.UNDERUSED,
                        60.0));
    }

    @Test
    void aStragglerGetsAdviceOnCoresAndOrder() {
        run.begin().join("n1", 64).jobs(65);
        List<Attempt> wave = IntStream.rangeClosed(1, 64)
                .mapToObj(job -> run.start(job, job))
                .toList();
        run.seconds(600);
        wave.forEach(run::succeed);
        Attempt straggler = run.start(65, 1);
        run.seconds(3600).succeed(straggler).finish(0);

        assertThat(summary())
                .endsWith(
                        "Cost: 74.7 core-hours held, 11.7 used; wasted: 84% in the tail",
                        "Next time ask for 12 cores in place of 64, and give the long jobs a time=, so that they start first: the longest job takes 1h however many there are");
    }

    @Test
    void jobsThatLeaveTheirCoresIdleAreToldToAskForFewer() {
        Attempt attempt = run.begin().join("n1", 4).jobs(1).start(1, 1, "n1", Build.DEFAULT, 4);
        run.seconds(12).succeed(attempt).finish(0);

        assertThat(summary())
                .endsWith(
                        "Cost: 48.0 core-seconds held, 48.0 used; wasted: 75% in cores that jobs took and left idle",
                        "Next time ask for cores=1 for the jobs that left cores idle, such as line 1: they kept no more than that busy");
    }

    @Test
    void aChainCostsAllItsAllocationsButNotThePausesAndALostHostStopsCosting() {
        run.batchJob = "4711";
        run.begin().join("n1", 1).join("n2", 1).jobs(1).start(1, 1);
        run.seconds(10).emit(new Event.Left(run.now, 2, "silent")).seconds(10).finish(75);
        Attempt again = run.seconds(9999).begin().join("n1", 1).start(1, 1);
        run.seconds(30).succeed(again).finish(0);

        Cost cost = run.state.cost(run.now);

        assertThat(List.of(cost.held(), cost.used(), cost.of(Cost.Waste.STOPPED)))
                .containsExactly(60.0, 50.0, 20.0);
        assertThat(summary()).anyMatch(line -> line.startsWith("Cost of all 2 runs: "));
    }

    @Test
    void aLiveRunCountsItsRunningJobs() {
        run.begin().join("n1", 4).jobs(1).start(1, 1, "n1", Build.DEFAULT, 2);

        assertThat(StatusText.lines(run.seconds(10).status(true)))
                .contains("Cost: 40.0 core-seconds held, 20.0 used; wasted: 50% in the tail");
    }
}
