package taskfarm.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.os.Raw;

class InvocationTest {
    private static Invocation of(CommandTemplate.Mode mode, List<String> common, String file, String... own) {
        return of("/w/x", mode, common, file, own);
    }

    private static Invocation of(
            String program, CommandTemplate.Mode mode, List<String> common, String file, String... own) {
        CommandTemplate template = new CommandTemplate(
                "/w",
                "/w",
                List.of(Build.ofCommandLine("x", program)),
                common,
                mode,
                false,
                true,
                CommandTemplate.Stderr.INHERIT,
                "",
                7,
                false,
                false,
                0);
        return new Invocation(template, new Job(1, 1, "d/", file, List.of(own), Needs.NONE, "d", "", 0), "default", 4);
    }

    @Test
    void fileStandsBetweenTheArgumentsUnlessAPlaceholderSaysWhere() {
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of("-a"), "f", "-b").argv())
                .containsExactly("/w/x", "-a", "f", "-b");
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of("{.}.log"), "s.1/{seed}.in", "{/}", "{cores}{x}{", "")
                        .argv())
                .containsExactly("/w/x", "s.1/{seed}.log", "{seed}.in", "4{x}{", "");
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of("{.}"), "s.1/.rc").argv())
                .containsExactly("/w/x", "s.1/.rc");
    }

    @Test
    void underShellOnlyFileIsLeftToTheShell() {
        assertThat(of(CommandTemplate.Mode.SHELL, List.of("a b", "$x={}"), "*.in")
                        .argv())
                .containsExactly("/bin/sh", "-c", "/w/x 'a b' '$x='*.in");
    }

    /** The program prints its first argument and exits with it. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '%',
            value = {
                "3;true # 3 # 3",
                "3|cat # 3 # 3",
                "3||true # 3 # 3",
                "3& # 3 # 3",
                "3;exit 0 # 3 # 3",
                "0<missing;true # 126 # %%",
                "0;echo 'a;b' # 0 # 0 a;b",
                "0|tr 0 x # 0 # x",
                "0&&false # 1 # 0",
                "0;' # 126 # %%"
            })
    void underShellNoLaterCommandHidesTheProgramsFailure(String file, int status, String out, @TempDir Path folder)
            throws Exception {
        List<String> argv = of("/bin/sh", CommandTemplate.Mode.SHELL, List.of("-c", "echo $0; exit $0"), file)
                .argv();
        for (String shell : List.of("/bin/sh", "/bin/bash")) {
            Process job = new ProcessBuilder(shell, argv.get(1), argv.get(2))
                    .directory(folder.toFile())
                    .start();
            assertThat(Raw.of(job.getInputStream().readAllBytes()).trim().replace('\n', ' '))
                    .isEqualTo(out);
            assertThat(job.waitFor()).as(shell).isEqualTo(status);
        }
    }

    /** The command in the background reads the test's pipe, and so lives until that is closed. */
    @ParameterizedTest
    @CsvSource({"/bin/sh, 0", "/bin/sh, 3", "/bin/bash, 0", "/bin/bash, 3"})
    void underShellACommandLeftInTheBackgroundIsNotAwaited(String shell, int status) throws Exception {
        List<String> argv = of(
                        "/bin/sh", CommandTemplate.Mode.SHELL, List.of("-c", "exit $0"), status + ";exec 7<&0;cat <&7&")
                .argv();
        Process job = new ProcessBuilder(shell, argv.get(1), argv.get(2)).start();
        try {
            assertThat(job.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(job.exitValue()).isEqualTo(status);
        } finally {
            job.getOutputStream().close();
        }
    }

    @Test
    void showsTheOriginalsLine() {
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of(), "f").shown()).isEqualTo("x f > f.slog");
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of(), "").shown()).isEqualTo("x  > .slog");
        assertThat(of(CommandTemplate.Mode.DIRECT, List.of(), "").directory()).isEqualTo("/w/d/");
    }

    @Test
    void seedsAreDistinctAndWithinWhatLammpsTakes() {
        BitSet seen = new BitSet();
        for (int serial = 1; serial <= 200_000; serial++) {
            seen.set(Seeds.of(42, serial));
        }
        assertThat(seen.cardinality()).isEqualTo(200_000);
        assertThat(seen.nextSetBit(0)).isPositive();
        assertThat(seen.length() - 1).isLessThanOrEqualTo(900_000_000);
        assertThat(Seeds.of(43, 1)).isNotEqualTo(Seeds.of(42, 1));
    }

    @Test
    void anyBytesMakeAPathAndComeBack() {
        String name = "/tmp/\u00ff\u00e9 +%41?/x";
        assertThat(Raw.of(Raw.path(name))).isEqualTo(name);
    }
}
