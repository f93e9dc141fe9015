package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static taskfarm.schedule.Given.build;
import static taskfarm.schedule.Given.exit;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.policy;
import static taskfarm.schedule.Given.success;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Outcome;
import taskfarm.state.HostRecord;
import taskfarm.state.RunStatistics.BuildSummary;

class BuildsTest {

    private static Simulation farm(String options, int count, Function<Attempt, Outcome> world, Build... others) {
        List<Build> builds = new ArrayList<>(List.of(Given.DEFAULT));
        builds.addAll(List.of(others));
        return new Simulation(world).begin(policy(options), jobs(count), builds, "");
    }

    private static long count(Simulation farm, String hostName, String buildName) {
        return farm.started.stream()
                .filter(a -> a.host().equals(hostName) && a.build().equals(buildName))
                .count();
    }

    @Test
    void eachHostStartsWithTheFastestBuildThatItCanRun() {
        List<Build> builds = List.of(Given.DEFAULT, build("avx", 2, "cpu=avx"), build("cuda", 8, "gpus=1 mem=2 max=1"));
        ManualMaster master = new ManualMaster("", jobs(4, serial -> "mem=1"), builds, "");

        master.join("a", 2, "gpus=2").join("b", 2, "cpu=avx").go();

        assertThat(master.attempts()).extracting(Attempt::build).containsExactly("cuda", "avx", "default", "avx");
        assertThat(master.attempt(1).memory()).isEqualTo(3 * Given.GIB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpus=1", "gpus=1 cores=3"})
    void gpuAndCpuBuildsWorkSideBySide(String needs) {
        Random random = new Random(1);
        Simulation farm = farm(
                "",
                1000,
                a -> success((8 + 4 * random.nextDouble()) / (a.gpus().isEmpty() ? 1 : 8)),
                build("cuda", 8, needs));

        farm.join(host("a", "gpus=1"), 8).run();

        int cpuWorkers = 8 - Math.max(1, Given.needs(needs).cores());
        assertThat(count(farm, "a", "cuda") * 1.25 / farm.seconds()).isGreaterThan(0.95);
        assertThat(count(farm, "a", "default") * 10 / farm.seconds() / cpuWorkers)
                .isGreaterThan(0.95);
    }

    @Test
    void eachKindOfHostLearnsItsOwnFastest() {
        Simulation farm =
                farm("", 1000, a -> success(a.host().equals("a") == a.build().equals("b") ? 5 : 10), build("b", 1, ""));

        farm.join(host("a", "model=Xeon"), 4).join(host("z", "model=EPYC"), 4).run();

        assertThat(count(farm, "a", "b") + count(farm, "z", "default")).isGreaterThan(950);
        assertThat(farm.state.builds())
                .filteredOn(record -> record.build().equals("b"))
                .extracting(BuildSummary::kind, record -> Math.round(record.speed() * 2) / 2.0)
                .containsExactly(tuple("x86_64 Xeon", 2.0), tuple("x86_64 EPYC", 0.5));
    }

    @Test
    void aBrokenBuildIsRetiredOnItsHostAndProbedAndCostsNoJob() {
        Function<Attempt, Outcome> world =
                a -> a.build().equals("default") ? success(10) : a.host().equals("a") ? exit(132) : success(5);
        Simulation farm = farm("", 1500, world, build("fast", 2, ""));

        assertThat(farm.join(host("a", ""), 4).join(host("b", ""), 4).run().status())
                .isZero();

        assertThat(farm.state.builds().get(1).retiredOn()).containsExactly("a");
        assertThat(count(farm, "a", "fast")).isBetween(7L, 15L);
        assertThat(count(farm, "b", "fast")).isGreaterThan(900);
        assertThat(farm.state.hosts()).noneMatch(HostRecord::bad);
    }

    @Test
    void aRetiredBuildComesBackWhenAProbeSucceeds() {
        Function<Attempt, Outcome> world =
                a -> a.build().equals("default") ? success(10) : a.id() < 50 ? exit(1) : success(5);
        Simulation farm = farm("", 500, world, build("fast", 2, ""));

        farm.join(host("a", ""), 2).run();

        assertThat(farm.state.builds().get(1).retiredOn()).isEmpty();
        assertThat(count(farm, "a", "fast")).isGreaterThan(350);
    }

    @ParameterizedTest
    @CsvSource({"retries=0,fast default", "retries=2 same=1,fast fast fast"})
    void aJobThatFailsWithEveryBuildIsCharged(String options, String tried) {
        Simulation farm = farm(options, 1, attempt -> exit(3), build("fast", 2, ""));

        assertThat(farm.join(host("a", ""), 1).run().status()).isEqualTo(3);
        assertThat(farm.started).extracting(Attempt::build).containsExactly(tried.split(" "));
    }
}
