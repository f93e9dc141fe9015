package taskfarm.workflow.remote;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExcludesTest {
    @ParameterizedTest
    @CsvSource({
        "*.dat, a/b.dat, true",
        "*.dat, a/bxdat, false",
        ".git, a/.git/, true",
        "git, a/.git/, false",
        "build/, a/build/, true",
        "build/, a/build, false",
        "/out, out, true",
        "./out, a/out, false",
        "a/*, a/b, true",
        "a/*, a/, false",
        "a/*.o, a/b/c.o, false",
        "a/**.o, a/b/c.o, true",
        "**/tmp, tmp/, true",
        "run[!0-4]?, run5x, true",
        "run[!0-4]?, run3x, false",
        "a(+[, a(+[, true",
        "a\\*, ab, false"
    })
    void readsPatternsAsRsyncDoes(String glob, String name, boolean excluded) {
        assertThat(new Excludes(List.of(glob)).match(name.replaceFirst("/$", ""), name.endsWith("/")))
                .isEqualTo(excluded);
    }
}
