package taskfarm.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.BitSet;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RangesTest {
    @Test
    void readsNumbersInAnyOrderAndJoinsNeighbours() {
        assertThat(Ranges.parse("9, 4 7-8,4-5\n20-")).hasToString("4-5,7-9,20-");
        assertThat(Ranges.parse("20-").contains(Integer.MAX_VALUE)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ",", "0", "-3", "3-1", "a", "1..3", "1-2-3", "99999999999", "-"})
    void refusesWhatIsNoRange(String text) {
        assertThatThrownBy(() -> Ranges.parse(text)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void anySetSurvivesBeingWrittenInParts() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            BitSet numbers = new BitSet();
            random.ints(random.nextInt(80), 1, 100).forEach(numbers::set);
            BitSet read = new BitSet();
            Ranges.of(numbers).inParts(3).forEach(part -> Ranges.parse(part.toString())
                    .forEachUpTo(100, read::set));

            assertThat(read).isEqualTo(numbers);
            assertThat(IntStream.range(0, 101)
                            .filter(Ranges.of(numbers)::contains)
                            .toArray())
                    .isEqualTo(numbers.stream().toArray());
        }
    }
}
