package taskfarm.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OriginalCommandLineTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"j x", "-np 3 j x", "-np 010 @j /x -noexit", "j x -noexit -nostdout", "-np 0 3 4 -nostdout"})
    void readsWhatPicocliWould(String line) {
        RunOptions quick = new RunOptions();
        RunOptions full = new RunOptions();

        assertThat(OriginalCommandLine.read(List.of(line.split(" ")), quick)).isTrue();
        Commands.parser(full, "scheduler").parseArgs(line.split(" "));

        assertThat(quick).usingRecursiveComparison().isEqualTo(full);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"j", "-np x j x", "-np 3 j", "- x", "j --commands", "j x y", "j x -noexit -noexit", "j x -h"})
    void leavesAnyOtherLineAlone(String line) {
        RunOptions options = new RunOptions();

        assertThat(OriginalCommandLine.read(List.of(line.split(" ")), options)).isFalse();
        assertThat(options).usingRecursiveComparison().isEqualTo(new RunOptions());
    }
}
