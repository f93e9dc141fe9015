package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.joblist.Snapshots;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.schedule.Given;
import taskfarm.schedule.Planner;
import taskfarm.schedule.RunResult;
import taskfarm.state.JobRecord;

/** Real masters and agents work through a list amid faults that a seed draws; see {@link Cluster} for what must hold. */
class FaultSimulationTest {
    static final int JOBS = 60;
    private static final int TINY_JOBS = 600;
    private static final int MASTERS_WITH_FAULTS = 3;
    static final String DOOMED = "doomed";
    static final List<String> SETTINGS =
            List.of("", "", "", "cores=2", "cores=4 mem=6", "mem=2", "time=8", "gpus=1", "checkpoint=USR1", "host=n0");
    static final List<String> MPI_SETTINGS = List.of(
            "ranks=2",
            "ranks=6 mem=2 time=5",
            "ranks=5 cores=2",
            "ranks=7 checkpoint=USR1",
            "gpus=0.4",
            "ranks=6 gpus=0.5");

    @TempDir
    Path folder;

    private Cluster cluster;
    private boolean masterHangs;
    private int faultsWithinMillis;

    private enum Fault {
        DELAY_LINK,
        CUT_LINK,
        CUT_ONE_WAY,
        DROP_LINK,
        FREEZE_AGENT,
        KILL_AGENT,
        TERMINATE_AGENT,
        POWER_OFF_HOST,
        FREEZE_MASTER,
        HANG_MASTER,
        KILL_MASTER,
        POWER_OFF_MASTER,
        STALL_JOURNAL,
        FILL_DISK,
        CANCEL,
        CANCEL_JOBS,
        RETRY_JOBS,
        CANCEL_AND_RETRY_JOBS,
        DRAIN,
        ADD_JOB
    }

    /** {@code -Dseeds=5000} runs more. */
    static LongStream seeds() {
        return LongStream.rangeClosed(Long.getLong("seed", 1), Long.getLong("seed", Long.getLong("seeds", 100)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everySoundJobSucceedsOnceAndNoTwoOfItsAttemptsOverlap(long seed) {
        simulate(seed, folder);

        assertThat(cluster.replay().inFileOrder()).hasSameSizeAs(cluster.jobs).allSatisfy(record -> assertThat(
                        record.state())
                .as("%s: %s", record.job(), record.outcome())
                .isEqualTo(
                        record.job().needs().name().equals(DOOMED)
                                ? State.NOT_STARTED
                                : isBad(record.job().serial()) ? State.FAILED : State.SUCCEEDED));
        assertThat(cluster.falseSuccesses()).isEmpty();
        if (seed % 25 < 2) {
            Snapshots.assertGoesOnAlike(cluster.journal, cluster.journal.size() / 2);
        }
    }

    @Test
    void aSeedFixesTheWholeRun(@TempDir Path another) {
        assertThat(simulate(7, folder)).isEqualTo(simulate(7, another));
    }

    private List<Event> simulate(long seed, Path runFolder) {
        Random settings = new Random(seed);
        // These seeds add a screen of short jobs, which are handed out ahead, and have all faults come during it.
        boolean tiny = seed % 5 == 4;
        faultsWithinMillis = tiny ? 1000 : 20_000;
        cluster = new Cluster(
                seed,
                runFolder,
                Given.jobs(
                        tiny ? JOBS + TINY_JOBS : JOBS,
                        serial -> serial > JOBS
                                ? ""
                                : oneOf(seed % 3 == 0 && serial % 3 == 0 ? MPI_SETTINGS : SETTINGS, settings)
                                        + (seed % 2 == 0 ? dependencies(serial, settings) : "")));
        try (Cluster closed = cluster) {
            Random random = closed.random;
            cluster.behaviour = attempt -> isBad(attempt.serial())
                    ? Given.exit(3)
                    : Given.success(
                            (tiny ? random.nextInt(300) > 0 : random.nextInt(4) == 0)
                                    ? 0.001 * (1 + random.nextInt(20))
                                    : 1 + random.nextInt(25_000) / 1000.0);
            for (int master = 0; master < MASTERS_WITH_FAULTS; master++) {
                runWithFaults(random);
            }
            cluster.resumedByUser = true;
            Run last = cluster.resume(Given.policy("on=KEEP_GOING grace=3"), null);
            assertThat(last.await()).isEqualTo(new RunResult(ExitStatus.JOBS_FAILED, true, ""));
            assertThat(cluster.liveProcesses()).isEmpty();
        }
        return cluster.journal;
    }

    static String oneOf(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Five stages. A job waits for all of an earlier stage, for one job of it, or for nothing; one waits for a bad job. */
    static String dependencies(int serial, Random random) {
        int stage = (serial - 1) / 12;
        if (isBad(serial) || serial == JOBS) {
            return serial == JOBS ? " name=" + DOOMED + " after=bad" : " name=bad";
        }
        int earlier = random.nextInt(Math.max(1, stage));
        String after = List.of("", " after=s" + earlier + "-*", " after=s" + earlier + "-" + (12 * earlier + 6))
                .get(stage == 0 ? 0 : random.nextInt(3));
        return " name=s" + stage + "-" + serial + after;
    }

    private void runWithFaults(Random random) {
        String onFailure = random.nextInt(4) == 0 ? "DRAIN max=3" : "KEEP_GOING";
        Run run = cluster.resume(
                Given.policy("grace=3 on=" + onFailure + " retries=" + random.nextInt(2)),
                random.nextInt(3) == 0 ? Duration.ofSeconds(15 + random.nextInt(30)) : null);
        masterHangs = false;
        for (int faults = 1 + random.nextInt(4); faults > 0; faults--) {
            Fault fault = Fault.values()[random.nextInt(Fault.values().length)];
            cluster.time.in(Duration.ofMillis(random.nextInt(faultsWithinMillis)), () -> {
                if (!run.jvm.isDead() && !masterHangs && run == cluster.latest()) {
                    inflict(
                            fault,
                            run,
                            run.nodes.get(1 + random.nextInt(3)),
                            Duration.ofMillis(random.nextInt(25_000)));
                }
            });
        }
        RunResult ending = run.await(() -> masterHangs);
        if (ending != null) {
            assertThat(ending.status()).isNotZero();
        }
    }

    private void inflict(Fault fault, Run run, Run.Node node, Duration time) {
        switch (fault) {
            case DELAY_LINK -> node.link.delay(time.dividedBy(50));
            case CUT_LINK -> lasting(time, node.link::cut, node.link::mend);
            case CUT_ONE_WAY ->
                lasting(
                        time,
                        (cluster.random.nextBoolean() ? node.link : node.link.otherEnd())::cutInbound,
                        node.link::mend);
            case DROP_LINK -> {
                // A master takes a closed link for a dead agent; docs/lost-hosts.md has that limit.
                if (!node.jvm.isFrozen()) {
                    node.link.drop();
                }
            }
            case FREEZE_AGENT -> lasting(time, node.jvm::freeze, node.jvm::thaw);
            case KILL_AGENT -> node.kill();
            case TERMINATE_AGENT -> node.agent.halt();
            case POWER_OFF_HOST -> node.powerOff();
            case FREEZE_MASTER -> lasting(time, run.jvm::freeze, run.jvm::thaw);
            case HANG_MASTER -> {
                // It wakes beside its successor.
                masterHangs = true;
                lasting(Run.HOST_TIMEOUT.plusSeconds(2).plus(time), run.jvm::freeze, run.jvm::thaw);
            }
            case KILL_MASTER -> run.exit();
            case POWER_OFF_MASTER -> run.powerOff();
            case STALL_JOURNAL -> run.stallJournal(time);
            case FILL_DISK -> run.fillDisk();
            case CANCEL -> run.master.halt(Signal.TERM, false);
            case CANCEL_JOBS -> run.order((planner, now) -> planner.cancel(someJobs(run), now));
            case RETRY_JOBS -> retry(run);
            case CANCEL_AND_RETRY_JOBS -> {
                inflict(Fault.CANCEL_JOBS, run, node, time);
                cluster.time.in(time.dividedBy(5), () -> retry(run));
            }
            case DRAIN -> run.order(Planner::drain);
            case ADD_JOB -> {
                Job job = Given.job(
                        cluster.jobs.size() + 1, Given.needs(isBad(cluster.jobs.size() + 1) ? "" : "name=s0-added"));
                cluster.jobs.add(job);
                run.order((planner, now) -> planner.add(List.of(job), (added, input) -> true, now));
            }
        }
    }

    private void retry(Run run) {
        run.order((planner, now) -> {
            if (planner.startsJobs()) {
                planner.retry(someJobs(run), cluster.random.nextBoolean(), now);
            }
        });
    }

    private List<JobRecord> someJobs(Run run) {
        return run.state.inFileOrder().stream()
                .filter(job -> cluster.random.nextBoolean())
                .toList();
    }

    private void lasting(Duration time, Runnable begin, Runnable end) {
        begin.run();
        cluster.time.in(time, end);
    }

    static boolean isBad(int serial) {
        return serial % (serial > JOBS ? 211 : 13) == 0;
    }
}
