package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.build;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.policy;
import static taskfarm.schedule.Given.success;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.joblist.Snapshots;
import taskfarm.journal.JournalReader;
import taskfarm.journal.JournalWriter;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Masters crash at any event and resume from a torn journal, amid lost hosts, bad hosts and ending allocations. */
class CrashSimulationTest {
    private static final int JOBS = 40;
    private static final int MASTERS_WITH_FAULTS = 5;
    /** What a job that traps TERM reports, told from a true success by its time. */
    private static final Outcome FALSE_SUCCESS = success(0.001);

    private static final List<String> SETTINGS = List.of(
            "",
            "",
            "",
            "cores=2",
            "cores=4 mem=6",
            "mem=2",
            "time=8",
            "gpus=1",
            "checkpoint=USR1",
            "host=n0",
            "ranks=2",
            "ranks=6 mem=2 time=5",
            "ranks=5 cores=2",
            "gpus=0.4",
            "ranks=6 gpus=0.5");
    private static final List<Build> BUILDS =
            List.of(Given.DEFAULT, build("cuda", 4, "gpus=1 max=1"), build("broken", 2, ""));

    @TempDir
    Path folder;

    private final List<Path> segments = new ArrayList<>();
    private Random random;
    private List<Job> list;
    private List<Build> builds;
    private Instant clock = Given.EPOCH;

    /** {@code -Dseeds=5000} runs more. */
    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 60));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everySoundJobSucceedsOnceWhateverHappens(long seed) throws IOException {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        list = jobs(JOBS, serial -> SETTINGS.get(random.nextInt(SETTINGS.size())));
        builds = random.nextBoolean() ? BUILDS : List.of(Given.DEFAULT);
        for (int master = 0; master < MASTERS_WITH_FAULTS; master++) {
            live(true);
        }

        assertThat(live(false)).isEqualTo(new RunResult(1, true, ""));

        // A master that crashed between the jobs' TERM and its own can't have withdrawn what they reported.
        if (seed % 10 == 0) {
            List<Event> events = new ArrayList<>();
            replay(events::add);
            Snapshots.assertGoesOnAlike(events, random.nextInt(events.size()));
        }
        RunState state = new RunState();
        replay(state::apply);
        assertThat(state.inFileOrder())
                .hasSize(JOBS)
                .filteredOn(record -> !FALSE_SUCCESS.equals(record.outcome()))
                .filteredOn(record -> record.state() != (isBad(record.job().serial()) ? State.FAILED : State.SUCCEEDED))
                .extracting(
                        record -> record.job() + " " + record.outcome() + " " + record.host() + " " + record.build())
                .isEmpty();
    }

    private RunResult live(boolean faults) throws IOException {
        RunState state = new RunState();
        RunState shadow = new RunState();
        Ledger ledger = new Ledger();
        replay(event -> {
            state.apply(event);
            shadow.apply(event);
            ledger.accept(event);
        });
        Path segment = folder.resolve(segments.size() + ".journal");
        segments.add(segment);
        String badHost = faults && random.nextBoolean() ? "n" + random.nextInt(4) : "";
        Simulation farm = new Simulation(state, ledger, clock, attempt -> behave(attempt, badHost, faults));
        try (JournalWriter journal = new JournalWriter(segment, () -> {})) {
            JournalReader reader = new JournalReader(segment, shadow::apply);
            int[] eventsToCrash = {faults && random.nextBoolean() ? 1 + random.nextInt(120) : -1};
            farm.observer = event -> {
                journal.append(event);
                journal.commit();
                reader.read(Long.MAX_VALUE);
                assertThat(describe(shadow)).isEqualTo(describe(state));
                if (--eventsToCrash[0] == 0) {
                    throw new Crash();
                }
            };
            long idsBefore = state.lastAttemptId();
            return checked(equip(farm, faults).run(), state, idsBefore);
        } catch (Crash crash) {
            tear(segment);
            return null;
        } finally {
            clock = farm.now().plusSeconds(60);
        }
    }

    private Simulation equip(Simulation farm, boolean faults) {
        String onFailure = faults ? Policy.OnFailure.values()[random.nextInt(3)].name() : "KEEP_GOING";
        String extras = (random.nextBoolean() ? " pin=1" : "")
                + (faults && random.nextBoolean() ? " same=1" : "")
                + (random.nextInt(3) == 0 ? " release=1" : "");
        int retries = faults ? random.nextInt(3) : 3;
        farm.begin(policy("max=3 on=" + onFailure + " retries=" + retries + extras), list, builds, "4711");
        for (int i = 0; i < 4; i++) {
            Instant end = faults && random.nextInt(3) == 0 ? clock.plusSeconds(3 + random.nextInt(30)) : null;
            String name = "n" + i;
            farm.join(host(name, "mem=16 gpus=" + (i % 2 * 2)).granted(name, 8, end), 4 + i % 2);
            if (faults && random.nextInt(3) == 0) {
                farm.in(someTime(), () -> farm.cutOff(name, Duration.ofSeconds(1 + random.nextInt(5))));
            }
        }
        if (faults && random.nextInt(3) == 0) {
            Outcome outcome = random.nextBoolean() ? FALSE_SUCCESS : Given.outcome(Cause.SIGNAL, null, Signal.TERM, 1);
            farm.in(someTime(), () -> farm.terminate(outcome, Duration.ofMillis(random.nextInt(200))));
        }
        return farm;
    }

    private Outcome behave(Attempt attempt, String badHost, boolean faults) {
        if (isBad(attempt.serial())
                || attempt.host().equals(badHost)
                || attempt.build().equals("broken")) {
            return exit(3);
        } else if (attempt.memory() == 2 * Given.GIB) {
            return Given.outcome(Cause.OUT_OF_MEMORY, null, Signal.KILL, 1);
        } else if (faults && random.nextInt(10) == 0) {
            return exit(ExitStatus.OUT_OF_TIME);
        }
        return success(1 + random.nextInt(9000) / 1000.0);
    }

    /** A master that ends by itself adds no false success, and calls the list done only where it is. */
    private static RunResult checked(RunResult result, RunState state, long idsBefore) {
        assertThat(state.inFileOrder())
                .noneMatch(record -> record.lastAttemptId() > idsBefore && FALSE_SUCCESS.equals(record.outcome()));
        assertThat(result.status()).isNotZero();
        if (result.normal()) {
            assertThat(state.count(State.PENDING) + state.count(State.INTERRUPTED))
                    .isZero();
        }
        return result;
    }

    private static boolean isBad(int serial) {
        return serial % 13 == 0;
    }

    private Duration someTime() {
        return Duration.ofMillis(random.nextInt(20_000));
    }

    private void tear(Path segment) throws IOException {
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
            file.truncate(Math.max(0, file.size() - random.nextInt(600)));
        }
    }

    private void replay(Consumer<Event> events) {
        for (Path segment : segments) {
            JournalReader reader = new JournalReader(segment, events);
            reader.read(Long.MAX_VALUE);
            reader.finish(warning -> {});
        }
    }

    private static List<Object> describe(RunState state) {
        List<Object> facts = new ArrayList<>(List.of(state.waits(), state.failures(), state.builds()));
        for (JobRecord record : state.inFileOrder()) {
            facts.add(Arrays.asList(
                    record.job(),
                    record.state(),
                    record.attempts(),
                    record.lastAttemptId(),
                    record.outcome(),
                    record.retries()));
        }
        for (HostRecord machine : state.hosts()) {
            facts.add(List.of(
                    machine.name(),
                    machine.up(),
                    machine.running(),
                    machine.successes(),
                    machine.failures(),
                    machine.bad()));
        }
        facts.add(List.of(
                state.totals().attempts(),
                state.totals().wall(),
                state.statistics().times().ratio()));
        return facts;
    }

    private static final class Crash extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
