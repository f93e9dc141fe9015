package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Build;

class BuildsFileTest {
    @TempDir
    Path folder;

    private List<Build> read(String text) throws IOException {
        Files.writeString(folder.resolve("builds.txt"), text);
        return BuildsFile.read(
                new InputFile(folder.toString(), "builds.txt"),
                Build.ofCommandLine("/bin/sh", "/bin/sh"),
                new Executables(folder.toString(), "/bin"));
    }

    @Test
    void readsBuildsAfterTheDefaultOne() throws IOException {
        List<Build> builds = read("\uFEFF# name\r\ncuda\ttrue gpus=1 Speed=8.5 max=16\r\n");
        assertThat(builds).extracting(Build::name).containsExactly("default", "cuda");
        assertThat(builds.get(1))
                .extracting(Build::path, Build::speed, Build::max, build -> build.needs()
                        .gpus())
                .containsExactly("/bin/true", 8.5, 16, 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '^', textBlock = """
            fast,true            ^ not commas
            default true         ^ is taken
            fast no-such-program ^ doesn't exist
            fast true speed=1,6  ^ not a number
            fast true timeout=1s ^ no setting of a build
            """)
    void aMistakeNamesItsLine(String line, String cause) {
        assertThatThrownBy(() -> read(line))
                .hasMessageStartingWith("builds.txt:1: ")
                .hasMessageContaining(cause);
    }
}
