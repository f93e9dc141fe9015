package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.sim.FaultSimulationTest.isBad;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.joblist.Snapshots;
import taskfarm.journal.Segment;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.schedule.Given;
import taskfarm.schedule.RunResult;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Real masters, standbys and agents work through a list in allocations that come and go, amid faults that a seed draws.
 * {@link Cluster} checks each process as it starts, and the journal when the run is over.
 */
class TakeoverSimulationTest {
    private static final int FAULTS_WITHIN_MILLIS = 70_000;

    /** One of these at a time costs no job anything. */
    private static final List<Fault> OF_THE_MASTER_ALONE =
            List.of(Fault.KILL_MASTER, Fault.FREEZE_MASTER, Fault.FILL_DISK, Fault.DROP_LINKS, Fault.STALE_CACHES);

    @TempDir
    Path folder;

    private Cluster cluster;
    private Submission run;

    private enum Fault {
        KILL_MASTER,
        FREEZE_MASTER,
        FILL_DISK,
        DROP_LINKS,
        STALE_CACHES,
        FREEZE_CANDIDATES,
        POWER_OFF,
        CUT_NETWORK,
        CUT_ONE_WAY,
        STALL_FILES,
        CUT_NETWORK_AND_FILES,
        FREEZE_AGENT,
        KILL_AGENT,
        TERMINATE_AGENT,
        KILL_ALLOCATION,
        CANCEL_AND_RETRY_JOBS,
        REDO_JOBS
    }

    /** {@code -Dseeds=10000} runs more. */
    static LongStream seeds() {
        return LongStream.rangeClosed(Long.getLong("seed", 1), Long.getLong("seed", Long.getLong("seeds", 100)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noJobIsLostAndNoTwoOfItsAttemptsOverlap(long seed) {
        simulate(seed, () -> {
            for (int faults = 2 + cluster.random.nextInt(8); faults > 0; faults--) {
                Fault fault = Fault.values()[cluster.random.nextInt(Fault.values().length)];
                int at = cluster.random.nextInt(FAULTS_WITHIN_MILLIS);
                inflictAt(at, fault);
                if (cluster.random.nextInt(3) == 0) {
                    inflictAt(
                            at + cluster.random.nextInt(200),
                            cluster.random.nextBoolean() ? Fault.KILL_MASTER : Fault.FREEZE_MASTER);
                }
            }
        });
        if (seed % 25 == 0) {
            Snapshots.assertGoesOnAlike(cluster.journal, cluster.journal.size() / 2);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aChangeOfMasterStopsAndRepeatsNothing(long seed) {
        simulate(seed, () -> {
            for (int at = 0; at < FAULTS_WITHIN_MILLIS; at += 30_000) {
                inflictAt(
                        at + cluster.random.nextInt(10_000),
                        OF_THE_MASTER_ALONE.get(cluster.random.nextInt(OF_THE_MASTER_ALONE.size())));
            }
        });

        // The end of its own allocation is the one thing that may stop a job, or put its result in doubt.
        RunState state = new RunState();
        for (Event event : cluster.journal) {
            state.apply(event);
            int serial = event instanceof Event.Revoked revoked
                    ? revoked.serial()
                    : event instanceof Event.Ended ended && ended.outcome().state() == State.INTERRUPTED
                            ? ended.attempt().serial()
                            : 0;
            // A job may also be stopped because that has happened to a prerequisite.
            if (serial > 0 && !state.find(serial).job().needs().mayWait()) {
                // A master records no time for a withdrawal, and a host may take a second to come back.
                assertThat(state.totals().lastEvent())
                        .as("%s", event)
                        .isAfter(endOf(state.find(serial).host()).minusSeconds(10));
            }
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void jobsThatAnswerScancelWithZeroAreNoSuccesses(long seed) {
        simulate(
                seed,
                () -> cluster.time.in(Duration.ofMillis(cluster.random.nextInt(FAULTS_WITHIN_MILLIS)), () -> {
                    for (Allocation allocation : run.running()) {
                        if (seed % 2 == 0 || cluster.random.nextBoolean()) {
                            Duration lag = Duration.ofMillis(cluster.random.nextInt(500));
                            cluster.time.in(
                                    Duration.ofMillis(cluster.random.nextInt(1000)), () -> allocation.terminate(lag));
                        }
                    }
                    if (seed % 3 == 0) {
                        inflictAt(cluster.random.nextInt(1000), Fault.KILL_MASTER);
                    }
                }));
    }

    /** Its host doesn't see the next claim either, and would keep its jobs for as long as that master answered. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void aMasterThatHasLostTheRunFolderKeepsNoJobAlive(long seed) {
        simulate(seed, () -> {
            Function<Attempt, Outcome> usual = cluster.behaviour;
            cluster.behaviour = attempt ->
                    attempt.number() == 1 && !isBad(attempt.serial()) ? Given.success(60) : usual.apply(attempt);
            cluster.time.in(
                    Duration.ofSeconds(17),
                    () -> run.masters.forEach(
                            master -> inflictOn(master.node, null, Fault.STALL_FILES, Duration.ofSeconds(70))));
        });
    }

    @Test
    void theSeedsHaveHandoversTakeoversRacesAndLateRecords() throws IOException {
        int adopted = 0;
        int outrun = 0;
        int cut = 0;
        Path all = folder;
        for (long seed = 1; seed <= 20; seed++) {
            folder = Files.createDirectory(all.resolve("seed-" + seed));
            noJobIsLostAndNoTwoOfItsAttemptsOverlap(seed);
            RunState state = new RunState();
            for (Event event : cluster.journal) {
                adopted += event instanceof Event.TookOver ? state.count(State.RUNNING) : 0;
                state.apply(event);
            }
            outrun += run.outrun;
            for (Segment segment : Segment.of(run.folder, 1)) {
                cut += Files.size(segment.file()) > segment.limit() ? 1 : 0;
            }
        }
        assertThat(List.of(adopted, outrun, cut)).allMatch(count -> count > 0);
    }

    private void simulate(long seed, Runnable planFaults) {
        Random settings = new Random(seed);
        cluster = new Cluster(
                seed, folder, Given.jobs(FaultSimulationTest.JOBS, serial -> settings(seed, serial, settings)));
        try (Cluster closed = cluster) {
            Random random = closed.random;
            cluster.behaviour = attempt -> isBad(attempt.serial())
                    ? Given.exit(3)
                    : Given.success(
                            random.nextInt(4) == 0
                                    ? 0.001 * (1 + random.nextInt(20))
                                    : 1 + random.nextInt(25_000) / 1000.0);
            String policy = "on=KEEP_GOING grace=3 retries=" + seed % 2 + (seed % 4 == 1 ? " pin=1" : "");
            run = new Submission(
                    cluster, folder, policy, 1 + random.nextInt(3), () -> Duration.ofSeconds(40 + random.nextInt(60)));
            planFaults.run();
            run.await();
            assertThat(cluster.liveProcesses()).isEmpty();
        }
        assertThat(run.result).isEqualTo(new RunResult(ExitStatus.JOBS_FAILED, true, ""));
        assertThat(cluster.falseSuccesses()).isEmpty();
        Map<Long, Integer> recorded = cluster.events(Event.Started.class).stream()
                .collect(Collectors.toMap(started -> started.attempt().id(), started -> started.attempt()
                        .serial()));
        assertThat(cluster.processes)
                .as("only the orders in the journal were obeyed")
                .allSatisfy(process -> assertThat(recorded).containsEntry(process.id(), process.serial()));
        boolean anyCancelled = !cluster.events(Event.Cancelled.class).isEmpty();
        assertThat(cluster.replay().inFileOrder()).hasSameSizeAs(cluster.jobs).allSatisfy(record -> {
            boolean isSpared = record.state() == State.CANCELLED || record.state() == State.NOT_STARTED;
            State due = record.job().needs().name().equals(FaultSimulationTest.DOOMED)
                    ? State.NOT_STARTED
                    : isBad(record.job().serial()) ? State.FAILED : State.SUCCEEDED;
            assertThat(record.state() == due || (anyCancelled && isSpared))
                    .as("%s: %s", record.job(), record.outcome())
                    .isTrue();
        });
    }

    private static String settings(long seed, int serial, Random random) {
        List<String> choices =
                seed % 3 == 0 && serial % 3 == 0 ? FaultSimulationTest.MPI_SETTINGS : FaultSimulationTest.SETTINGS;
        return FaultSimulationTest.oneOf(choices, random)
                        .replace("host=n0", "")
                        .replace("ranks=5 cores=2", "ranks=3 cores=2")
                + (seed % 2 == 0 ? FaultSimulationTest.dependencies(serial, random) : "");
    }

    private Instant endOf(String host) {
        return run.allocations.get(Integer.parseInt(host.replaceAll("a|n.*", "")) - 1).end;
    }

    private void inflictAt(int millis, Fault fault) {
        cluster.time.in(Duration.ofMillis(millis), () -> {
            List<Allocation> running = run.running();
            if (running.isEmpty()) {
                return;
            }
            MovingMaster master = run.master();
            Allocation allocation = running.get(cluster.random.nextInt(running.size()));
            Allocation.Node node = master != null && cluster.random.nextBoolean()
                    ? master.node
                    : allocation.nodes.get(cluster.random.nextInt(2));
            Duration time = Duration.ofMillis(cluster.random.nextInt(40_000));
            if (master != null) {
                inflictOn(master, fault, time);
            }
            if (!node.jvm.isDead()) {
                inflictOn(node, allocation, fault, time);
            }
        });
    }

    private void inflictOn(MovingMaster master, Fault fault, Duration time) {
        switch (fault) {
            case KILL_MASTER -> master.exit(ExitStatus.ofSignal(Signal.KILL));
            case FREEZE_MASTER -> lasting(time, master.jvm::freeze, master.jvm::thaw);
            case FILL_DISK -> master.fillDisk();
            case REDO_JOBS -> retry(true);
            case CANCEL_AND_RETRY_JOBS -> {
                master.order((planner, now) -> planner.cancel(someJobs(master), now));
                cluster.time.in(time.dividedBy(10), () -> retry(false));
            }
            default -> {}
        }
    }

    private void inflictOn(Allocation.Node node, Allocation allocation, Fault fault, Duration time) {
        switch (fault) {
            case DROP_LINKS -> node.links.keySet().forEach(MemoryLink::drop);
            case STALE_CACHES ->
                lasting(time, () -> node.cacheAge = time.dividedBy(10), () -> node.cacheAge = Duration.ZERO);
            case FREEZE_CANDIDATES -> {
                inflictAt(0, Fault.KILL_MASTER);
                cluster.time.in(Duration.ofMillis(500 + cluster.random.nextInt(1000)), () -> run.running().stream()
                        .flatMap(each -> each.candidates.stream())
                        .forEach(candidate -> lasting(time, candidate.jvm::freeze, candidate.jvm::thaw)));
            }
            case POWER_OFF -> node.powerOff();
            case CUT_NETWORK -> lasting(time, () -> node.cutOff(true), () -> node.cutOff(node.jvm.isDead()));
            case CUT_ONE_WAY ->
                node.links
                        .keySet()
                        .forEach(link -> lasting(
                                time, (cluster.random.nextBoolean() ? link : link.otherEnd())::cutInbound, link::mend));
            case STALL_FILES -> node.filesStalledUntil = cluster.time.now().plus(time);
            case CUT_NETWORK_AND_FILES -> {
                inflictOn(node, allocation, Fault.CUT_NETWORK, time);
                inflictOn(node, allocation, Fault.STALL_FILES, time);
            }
            case FREEZE_AGENT -> lasting(time, node.jvm::freeze, node.jvm::thaw);
            case KILL_AGENT -> allocation.nodes.get(1).kill();
            case TERMINATE_AGENT -> node.follower.halt();
            case KILL_ALLOCATION -> allocation.kill();
            default -> {}
        }
    }

    private void retry(boolean redo) {
        MovingMaster master = run.master();
        if (master != null) {
            master.order((planner, now) -> planner.retry(someJobs(master), redo, now));
        }
    }

    private List<JobRecord> someJobs(MovingMaster master) {
        return master.state.inFileOrder().stream()
                .filter(job -> cluster.random.nextInt(3) == 0)
                .toList();
    }

    private void lasting(Duration time, Runnable begin, Runnable end) {
        begin.run();
        cluster.time.in(time, end);
    }
}
