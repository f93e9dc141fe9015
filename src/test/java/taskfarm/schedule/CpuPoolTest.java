package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CpuPoolTest {
    /** Two sockets of 16 cores, numbered as Linux does on x86: CPU n+32 is the second thread of CPU n. */
    private final CpuPool pool = new CpuPool(
            List.of(socket(0), socket(1)),
            IntStream.range(0, 32).mapToObj(cpu -> List.of(cpu, cpu + 32)).toList());

    private static List<Integer> socket(int number) {
        return IntStream.range(0, 64)
                .filter(cpu -> cpu % 32 / 16 == number)
                .boxed()
                .toList();
    }

    @Test
    void everyCoreOfBothSocketsIsUsedBeforeAnySecondThread() {
        List<Integer> taken = new ArrayList<>();
        for (int job = 0; job < 64; job++) {
            taken.addAll(pool.take(1));
        }

        assertThat(taken).isEqualTo(IntStream.range(0, 64).boxed().toList());
        assertThat(pool.take(1)).isEmpty();
    }

    @Test
    void aCoreThatFallsIdleComesBeforeTheSiblingOfABusyOne() {
        pool.take(33);
        pool.release(List.of(20));

        assertThat(pool.take(2)).containsExactly(20, 33);
    }

    @Test
    void aWideJobGetsWholeCoresOfOneSocket() {
        assertThat(pool.take(14)).allMatch(cpu -> cpu < 16);
        assertThat(pool.take(4)).containsExactly(16, 17, 18, 19);
    }

    @Test
    void coresMayHaveOneThreadOrFourThatAreNumberedInARow() {
        CpuPool uneven =
                new CpuPool(List.of(List.of(0, 1, 2, 3, 4, 5, 6)), List.of(List.of(0, 1, 2, 3), List.of(4, 5)));

        assertThat(uneven.take(3)).containsExactly(0, 4, 6);
        assertThat(uneven.take(2)).containsExactly(1, 5);
        assertThat(uneven.take(2)).containsExactly(2, 3);
    }
}
