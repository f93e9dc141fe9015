package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.os.UserError;

class GridTest {
    @Test
    void theLastKeyVariesFastest() {
        Parameters grid = Grid.of(List.of("T=300,280", "n=1..3"));

        assertThat(grid.keys()).containsExactly("T", "n");
        assertThat(grid.rows())
                .map(row -> String.join("/", row))
                .containsExactly("300/1", "300/2", "300/3", "280/1", "280/2", "280/3");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "08..11 | 08 09 10 11",
                "3..1 | 3 2 1",
                "-1..1 | -1 0 1",
                "0..0 | 0",
                "1..2,9,x | 1 2 9 x",
                "007,7,1e3,1.50,$x,a=b | 007 7 1e3 1.50 $x a=b",
                "..,../up,../1,v1..v2 | .. ../up ../1 v1..v2"
            })
    void valuesStayAsTypedAndRangesCount(String typed, String values) {
        assertThat(Grid.of(List.of("k=" + typed)).rows()).map(row -> row.get(0)).containsExactly(values.split(" "));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "k=0.1..0.5 | not a range",
                "k=1..9..2 | not a range",
                "k=1.. | not a range",
                "k=1...5 | not a range",
                "k=a..e | not a range",
                "k=01..100 | how wide",
                "k= | empty value",
                "k=1,,2 | empty value",
                "k=1..3,2 | `2` twice",
                "k=1 k=2 | `k` is given twice",
                "1,2 | no key",
                "state=1 | column of the answer",
                "cores=1,2 | --cores",
                "{k}=1 | can't be a key",
                "k=0..10000000 | 10 million",
                "k=-999999999999999999..999999999999999999 | 10 million",
                "a=1..9999999 b=1..9999999 c=1..9999999 d=1..9999999 | 10 million"
            })
    void whatIsUnclearIsRefused(String options, String cause) {
        assertThatThrownBy(() -> Grid.of(List.of(options.split(" "))))
                .isInstanceOf(UserError.class)
                .hasMessageStartingWith("--over: ")
                .hasMessageContaining(cause);
    }

    @Test
    void tenMillionAreWithinTheLimit() {
        assertThat(Grid.of(List.of("a=1..10000", "b=1..1000")).rows().get(9_999_999))
                .containsExactly("10000", "1000");
    }
}
