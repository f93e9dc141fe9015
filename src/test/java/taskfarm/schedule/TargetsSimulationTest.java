package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.build;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.job;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.policy;
import static taskfarm.schedule.Given.success;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.state.HostRecord;

/** The figures of docs/scheduling.md. They are in virtual time and seeded, so the machine has no bearing on them. */
class TargetsSimulationTest {

    @ParameterizedTest
    @CsvSource({"1,false", "2,false", "3,false", "1,true", "2,true", "3,true"})
    void mixedJobsOnUnequalHostsEndNearTheLowerBound(long seed, boolean timesStated) {
        Random random = new Random(seed);
        int[] seconds = random.ints(10_001, 10, 111).toArray();
        List<Job> list = jobs(10_000, serial -> {
            int cores = 1 + random.nextInt(32);
            String time = timesStated ? " time=" + seconds[serial] : "";
            return "cores=" + cores + " mem=" + (1 + random.nextInt(4 * cores)) + time;
        });
        Simulation farm = new Simulation(attempt -> success(seconds[attempt.serial()])).begin("", list);
        double cores = 0;
        double memory = 0;
        for (int i = 0; i < 16; i++) {
            int workers = List.of(32, 48, 64, 128).get(i % 4);
            int gib = workers * (2 + i / 4);
            farm.join(host("n" + i, "mem=" + gib), workers);
            cores += workers;
            memory += gib * Given.GIB;
        }

        assertThat(farm.run().status()).isZero();

        double coreSeconds = list.stream()
                .mapToDouble(j -> j.needs().cores() * seconds[j.serial()])
                .sum();
        double byteSeconds = list.stream()
                .mapToDouble(j -> j.needs().memory() * seconds[j.serial()])
                .sum();
        double ratio = farm.seconds() / Math.max(coreSeconds / cores, byteSeconds / memory);
        figure("makespan over the lower bound, times stated " + timesStated, ratio);
        assertThat(ratio).isBetween(1.0, 1.05);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void wrongGuessesOfSpeedAreCorrected(long seed) {
        Random random = new Random(seed);
        Map<String, Double> trueSpeed = Map.of("default", 1.0, "b", 0.7, "c", 1.5);
        List<Build> builds = List.of(Given.DEFAULT, build("b", 2, ""), build("c", 0.5, ""));
        Simulation farm = new Simulation(
                        a -> success(10 * Math.pow(10, random.nextDouble()) / trueSpeed.get(a.build())))
                .begin(policy(""), jobs(1000), builds, "");

        assertThat(onFourHosts(farm).run().status()).isZero();

        long fastest = farm.started.stream()
                .skip(500)
                .filter(a -> a.build().equals("c"))
                .count();
        figure("share of the last 500 on the fastest build", fastest / 500.0);
        assertThat(fastest).isGreaterThanOrEqualTo(450);
        assertThat(farm.state.builds().get(2).speed()).isGreaterThan(1);
    }

    @ParameterizedTest
    @CsvSource({"1,EXIT", "2,EXIT", "3,NO_DIRECTORY", "4,CANNOT_START"})
    void aHostThatFailsEverythingIsStarvedAndNamed(long seed, Cause cause) {
        Random random = new Random(seed);
        Simulation farm = new Simulation(a -> a.host().equals("n2")
                        ? Given.outcome(cause, 127, null, 0.005)
                        : success(5 + random.nextInt(10_000) / 1000.0))
                .begin("retries=1", jobs(1000));

        assertThat(onFourHosts(farm).run().status()).isZero();

        double share = (double) farm.state.hosts().get(2).attempts() / farm.started.size();
        figure("share of attempts on the bad host", share);
        assertThat(share).isLessThan(0.05);
        assertThat(farm.state.count(State.SUCCEEDED)).isEqualTo(1000);
        assertThat(farm.state.hosts())
                .filteredOn(HostRecord::bad)
                .extracting(HostRecord::name)
                .containsExactly("n2");
    }

    @ParameterizedTest
    @CsvSource({"1,0,1", "2,0,1", "3,1,1", "4,1,1", "5,0,50", "6,1,50"})
    void badJobsBlameNoHostAndCostNoThroughput(long seed, int retries, int inARow) {
        Random random = new Random(seed);
        List<Integer> stretches =
                new ArrayList<>(IntStream.range(0, 1000 / inARow).boxed().toList());
        Collections.shuffle(stretches, random);
        Predicate<Integer> bad = serial -> stretches.get((serial - 1) / inARow) % 5 == 0;
        int[] millis = random.ints(1001, 5_000, 15_000).toArray();
        Function<Attempt, Outcome> world = a -> bad.test(a.serial()) ? exit(1) : success(millis[a.serial()] / 1000.0);
        Simulation farm = new Simulation(world).begin("on=KEEP_GOING retries=" + retries, jobs(1000));
        farm.observer = event -> assertThat(farm.state.hosts()).noneMatch(HostRecord::bad);
        Simulation soundOnly = new Simulation(world)
                .begin(
                        "",
                        jobs(1000).stream().filter(j -> !bad.test(j.serial())).toList());

        onFourHosts(farm).run();
        onFourHosts(soundOnly).run();

        figure("time with bad jobs over time without, " + inARow + " in a row", farm.seconds() / soundOnly.seconds());
        assertThat(farm.state.count(State.SUCCEEDED)).isEqualTo(800);
        assertThat(farm.state.count(State.FAILED)).isEqualTo(200);
        assertThat(farm.seconds()).isLessThan(soundOnly.seconds() * 1.03);
    }

    /** {@code -DmasterMicros} is what the benchmark's row {@code dispatch} finds the master to spend on a job. */
    @Test
    void sixtyFourThousandWorkersStayBusyUntilTheListRunsOut() {
        Random random = new Random(1);
        double[] seconds = random.doubles(256_001, 9, 11).toArray();
        Simulation farm = new Simulation(attempt -> success(seconds[attempt.serial()]));
        farm.costPerJob = Duration.ofNanos(Long.getLong("masterMicros", 18) * 1000);
        farm.latency = Duration.ofMillis(1);
        List<Instant> sent = new ArrayList<>();
        farm.observer = event -> {
            if (event instanceof Event.Started) {
                sent.add(farm.now());
            }
        };
        farm.begin(
                "",
                IntStream.rangeClosed(1, 256_000)
                        .mapToObj(serial -> job(serial, Needs.NONE))
                        .toList());
        IntStream.range(0, 500).forEach(i -> farm.join(host("n" + i, ""), 128));

        assertThat(farm.run().status()).isZero();

        double full = sinceEpoch(sent.get(64_000 - 1));
        double ranOut = sinceEpoch(sent.get(sent.size() - 1));
        double busy = 0;
        for (int i = 0; i < sent.size(); i++) {
            double from = sinceEpoch(sent.get(i).plus(farm.latency));
            busy += Math.max(
                    0, Math.min(ranOut, from + seconds[farm.started.get(i).serial()]) - Math.max(full, from));
        }
        figure("seconds until 64,000 workers have a job", full);
        figure("share busy from then until the list runs out", busy / (64_000 * (ranOut - full)));
        assertThat(busy / (64_000 * (ranOut - full))).isBetween(0.99, 1.0);
    }

    private static double sinceEpoch(Instant time) {
        return Duration.between(Given.EPOCH, time).toNanos() / 1e9;
    }

    private static Simulation onFourHosts(Simulation farm) {
        IntStream.range(0, 4).forEach(i -> farm.join(host("n" + i, ""), 8));
        return farm;
    }

    static void figure(String name, double value) {
        if (Boolean.getBoolean("figures")) {
            System.out.printf(Locale.ROOT, "%s: %.4f%n", name, value);
        }
    }
}
