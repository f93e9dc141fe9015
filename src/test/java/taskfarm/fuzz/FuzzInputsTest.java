package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Raw;

/** Replays each fuzz target's seeds and findings, without the fuzzer. */
class FuzzInputsTest {
    private static final String KEYS = "wall used at start end rss mem threads worker workers";

    @ParameterizedTest
    @EnumSource
    void storedInputsPass(Target target, @TempDir Path scratch) throws IOException {
        List<Path> inputs;
        try (Stream<Path> files = Files.list(target.inputs())) {
            inputs = files.sorted().toList();
        }
        assertThat(inputs).isNotEmpty();
        for (Path input : inputs) {
            assertThatCode(() -> target.check(Files.readAllBytes(input), scratch))
                    .as(input.toString())
                    .doesNotThrowAnyException();
        }
    }

    /** A fuzzer seldom spells a long number, so each kind of field in a seed is given some. */
    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE})
    void journalsWithExtremeNumbersPass(long value, @TempDir Path scratch) throws IOException {
        String journal = Files.readString(Target.JOURNAL.inputs().resolve("seed-ended"));
        for (String key : KEYS.split(" ")) {
            int field = journal.lastIndexOf("\t" + key + "=");
            String changed =
                    journal.substring(0, field) + journal.substring(field).replaceFirst("\\d+", "" + value);
            assertThatCode(() -> Target.JOURNAL.check(Raw.bytes(changed), scratch))
                    .as("%s=%d", key, value)
                    .doesNotThrowAnyException();
        }
    }
}
