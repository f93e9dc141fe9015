package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.schedule.Given;
import taskfarm.schedule.Planner;
import taskfarm.schedule.RunResult;

/** Short jobs are handed out ahead of time, and every rule holds as for the others. A run has 16 workers on four hosts. */
class ShortJobsSimulationTest {
    private static final RunResult ALL_WELL = new RunResult(ExitStatus.OK, true, "");
    private static final int JOBS = 4000;
    private static final double SECONDS = 0.005;

    @TempDir
    Path folder;

    private Cluster cluster;
    private Run run;

    @AfterEach
    void nothingIsLeftOrFalse() {
        cluster.close();
        assertThat(cluster.liveProcesses()).isEmpty();
        assertThat(cluster.falseSuccesses()).isEmpty();
    }

    /** Returns once every worker has a queue. */
    private void start(String policy, IntFunction<String> settings, Map<Integer, Outcome> exceptions) {
        cluster = new Cluster(1, folder, Given.jobs(JOBS, settings::apply));
        cluster.behaviour = attempt -> exceptions.getOrDefault(attempt.serial(), Given.success(SECONDS));
        run = cluster.resume(Given.policy(policy), null);
        run.nodes.stream().skip(1).forEach(node -> node.link.delay(Duration.ofMillis(1)));
        cluster.time.sleep(Duration.ofMillis(800));
    }

    private void start() {
        start("", serial -> "", Map.of());
    }

    private Instant startOf(int serial) {
        return cluster.processes.stream()
                .filter(process -> process.serial() == serial)
                .findFirst()
                .orElseThrow()
                .start();
    }

    private List<Attempt> startedAfter(Instant time) {
        return cluster.processes.stream()
                .filter(process -> process.start().isAfter(time))
                .toList();
    }

    @Test
    void aRoundTripOfTwoMillisecondsLeavesNoWorkerWaiting() {
        start();
        Instant from = run.jvm.instant();
        cluster.time.sleep(Duration.ofMillis(300));

        assertThat(startedAfter(from).size() * SECONDS / (16 * 0.3)).isGreaterThan(0.97);
        assertThat(run.await()).isEqualTo(ALL_WELL);
        assertThat(cluster.processes).hasSize(JOBS);
        assertThat(cluster.events(Event.Started.class)).hasSize(JOBS);
    }

    @Test
    void noJobWaitsBehindALongOneWhileAWorkerIsFree() {
        Map<Integer, Outcome> slow = Map.of(JOBS - 300, Given.success(60), JOBS - 100, Given.success(60));
        start("", serial -> "", slow);

        assertThat(run.await()).isEqualTo(ALL_WELL);
        Instant last = cluster.processes.get(JOBS - 1).start();
        assertThat(startedAfter(last.minusMillis(50))).hasSizeGreaterThan(80);
    }

    @Test
    void aCrashRepeatsNothingOnTheMastersHostAndATenthOfASecondElsewhere() {
        start();
        run.jvm.freeze();
        cluster.time.sleep(Duration.ofSeconds(1));
        run.powerOff();
        List<Attempt> before = List.copyOf(cluster.processes);

        assertThat(cluster.resume(Given.policy(""), null).await()).isEqualTo(ALL_WELL);

        Set<Integer> again = cluster.processes.stream()
                .skip(before.size())
                .map(Attempt::serial)
                .collect(Collectors.toSet());
        Map<List<Object>, Long> repeated = before.stream()
                .filter(process -> again.contains(process.serial()))
                .collect(Collectors.groupingBy(
                        process -> List.of(process.host(), process.worker()), Collectors.counting()));
        assertThat(repeated).hasSize(16).allSatisfy((worker, jobs) -> assertThat(jobs)
                .isLessThanOrEqualTo(worker.contains("n0") ? 1 : 20));
    }

    @Test
    void resultsThatTheMasterHasNotStoredHoldBackAQueueOfSlowerJobs() {
        start();
        run.jvm.freeze();
        Instant frozen = run.jvm.instant();
        cluster.behaviour = attempt -> Given.success(0.04);
        cluster.time.sleep(Duration.ofSeconds(1));

        assertThat(startedAfter(frozen)).hasSizeBetween(12, 12 * 3);
        run.jvm.thaw();
        assertThat(run.await()).isEqualTo(ALL_WELL);
    }

    @Test
    void aFailureStopsItsHostAtOnceAndTheOthersWithinARoundTrip() {
        start("on=STOP", serial -> "", Map.of(3000, Given.outcome(Cause.EXIT, 3, null, SECONDS)));

        assertThat(run.await().status()).isEqualTo(3);

        Instant failed = startOf(3000).plusMillis(5);
        String host = run.state.find(3000).host();
        assertThat(startedAfter(failed.plusMillis(2))).isEmpty();
        assertThat(startedAfter(failed)).noneMatch(process -> process.host().equals(host));
        assertThat(cluster.events(Event.Started.class)).hasSameSizeAs(cluster.processes);
    }

    @Test
    void cancelledJobsDoNotStart() {
        start();
        Instant asked = run.jvm.instant();
        run.order((planner, now) -> planner.cancel(run.state.unfinished(), now));

        assertThat(run.await().status()).isEqualTo(ExitStatus.JOBS_FAILED);
        assertThat(startedAfter(asked.plusMillis(1))).isEmpty();
        assertThat(run.state.count(State.SUCCEEDED) + run.state.count(State.CANCELLED))
                .isEqualTo(JOBS);
    }

    @Test
    void aDrainLeavesTheQueuedJobsUntouched() {
        start();
        Instant asked = run.jvm.instant();
        run.order(Planner::drain);

        assertThat(run.await().status()).isEqualTo(ExitStatus.OUT_OF_TIME);
        assertThat(startedAfter(asked.plusMillis(1))).isEmpty();
        assertThat(run.state.count(State.SUCCEEDED)).isEqualTo(cluster.processes.size());
        assertThat(run.state.unfinished()).allMatch(job -> job.attempts() == 0);
    }

    @Test
    void aHigherPriorityGoesFirstWhetherListedOrAdded() {
        start("", serial -> serial > 3000 ? "priority=1" : "", Map.of());
        Instant added = run.jvm.instant();
        run.order((planner, now) ->
                planner.add(List.of(Given.job(JOBS + 1, Given.needs("priority=2"))), (job, input) -> true, now));

        assertThat(run.await()).isEqualTo(ALL_WELL);
        assertThat(startedAfter(startOf(1).plusMillis(1)))
                .noneMatch(process -> process.serial() > 3000 && process.serial() <= JOBS);
        assertThat(startOf(JOBS + 1)).isBefore(added.plusMillis(10));
    }

    @Test
    void theJobsInALostHostsQueuesWaitForItsFence() {
        start();
        run.nodes.get(1).link.cut();

        assertThat(run.await()).isEqualTo(ALL_WELL);
        assertThat(cluster.processes.stream().map(process -> List.of(process.serial(), process.number())))
                .doesNotHaveDuplicates();
    }
}
