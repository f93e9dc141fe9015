package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class WorkerSharesTest {
    @Example
    void earlierHostsWinTiesAndUnknownOnesCountAsAverage() {
        assertThat(WorkerShares.spread(2, List.of(4, 4, 4))).containsExactly(1, 1, 0);
        assertThat(WorkerShares.spread(5, List.of(0, 0))).containsExactly(3, 2);
        assertThat(WorkerShares.spread(12, List.of(2, 0, 6))).containsExactly(2, 4, 6);
    }

    @Property(tries = 100, seed = "1")
    void sharesSumUpAndAreWithinOneOfExact(
            @ForAll @IntRange(max = 100_000) int workers,
            @ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 100_000) Integer> cpus) {
        List<Integer> shares = WorkerShares.spread(workers, cpus);

        double total = cpus.stream().mapToInt(count -> count).sum();
        assertThat(shares.stream().mapToInt(share -> share).sum()).isEqualTo(workers);
        for (int i = 0; i < cpus.size(); i++) {
            assertThat((double) shares.get(i)).isCloseTo(workers / total * cpus.get(i), within(1.0));
        }
    }
}
