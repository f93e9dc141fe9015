package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.jobs;
import static taskfarm.schedule.Given.success;
import static taskfarm.schedule.TargetsSimulationTest.figure;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Attempt;
import taskfarm.job.Job;
import taskfarm.state.Cost;

/** The figures of docs/mpi.md, in virtual time. The {@link Ledger} sees to it that nothing is oversubscribed. */
@Tag("slow")
class MpiSimulationTest {
    @ParameterizedTest
    @CsvSource({"1,even", "2,logarithmic", "3,powers of two"})
    void anEnsembleEndsNearTheLowerBound(long seed, String widths) {
        Random random = new Random(seed);
        int[] seconds = random.ints(2001, 10, 111).toArray();
        List<Job> list = jobs(2000, serial -> "ranks=" + ranks(widths, random) + " time=" + seconds[serial]);
        Simulation farm =
                onHosts(16, 64, new Simulation(attempt -> success(seconds[attempt.serial()])).begin("", list));

        assertThat(farm.run().status()).isZero();

        double ratio = farm.seconds()
                / list.stream()
                        .mapToDouble(job -> job.needs().ranks() * seconds[job.serial()] / 1024.0)
                        .sum();
        figure("makespan over the lower bound, widths " + widths, ratio);
        assertThat(ratio).isBetween(1.0, 1.08);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " time=30"})
    void aWideJobIsNotStarvedByAStreamOfSmallOnes(String time) {
        Random random = new Random(1);
        List<Job> list = jobs(5000, serial -> (serial == 100 ? "ranks=24" : serial % 3 == 0 ? "ranks=2" : "") + time);
        Simulation farm = onHosts(4, 8, new Simulation(attempt -> success(20 + random.nextInt(20))).begin("", list));

        assertThat(farm.run().status()).isZero();

        assertThat(farm.started.stream().map(Attempt::serial).toList().indexOf(100))
                .isBetween(99, 200);
    }

    @ParameterizedTest
    @CsvSource({"1,false", "2,false", "3,false", "1,true", "2,true", "3,true"})
    void releasingHostsSavesMostOfAHeavyTail(long seed, boolean timesStated) {
        Random random = new Random(seed);
        int[] seconds = random.doubles(4001)
                .mapToInt(p -> (int) Math.min(7200, 30 / Math.pow(1 - p, 1 / 1.5)))
                .toArray();
        List<Job> list = jobs(4000, serial -> timesStated ? "time=" + seconds[serial] : "");
        Simulation kept =
                onHosts(32, 16, new Simulation(attempt -> success(seconds[attempt.serial()])).begin("", list));
        Simulation released =
                onHosts(32, 16, new Simulation(attempt -> success(seconds[attempt.serial()])).begin("release=1", list));

        assertThat(kept.run().status()).isZero();
        assertThat(released.run().status()).isZero();

        figure(
                "idle core-hours with --release-idle over those without, times stated " + timesStated,
                idle(released) / idle(kept));
        figure("makespan likewise", released.seconds() / kept.seconds());
        assertThat(idle(released)).isLessThan(idle(kept) / 2);
        assertThat(released.seconds()).isLessThan(1.02 * kept.seconds());
    }

    private static int ranks(String widths, Random random) {
        return switch (widths) {
            case "even" -> 1 + random.nextInt(512);
            case "logarithmic" -> (int) Math.pow(513, random.nextDouble());
            default -> 1 << random.nextInt(10);
        };
    }

    private static double idle(Simulation farm) {
        Cost cost = farm.state.cost(farm.now());
        return cost.held() - cost.used();
    }

    private static Simulation onHosts(int hosts, int workers, Simulation farm) {
        for (int i = 0; i < hosts; i++) {
            farm.join(host("n" + i, ""), workers);
        }
        return farm;
    }
}
