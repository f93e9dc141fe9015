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

/** Replays each fuzz target's seeds and findings, without the fuzzer. */
class FuzzInputsTest {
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
}
