package taskfarm.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class InvocationTest {
    private static Invocation of(Recipe.Mode mode, List<String> common, String file, String... own) {
        Recipe recipe = new Recipe(
                "/w",
                "/w",
                List.of(Build.ofCommandLine("x", "/w/x")),
                common,
                mode,
                false,
                true,
                Recipe.Stderr.INHERIT,
                "",
                7);
        return new Invocation(recipe, new Job(1, 1, "d/", file, List.of(own), Needs.NONE, "d", "", 0), "default", 4);
    }

    @Test
    void fileStandsBetweenTheArgumentsUnlessAPlaceholderSaysWhere() {
        assertThat(of(Recipe.Mode.DIRECT, List.of("-a"), "f", "-b").argv()).containsExactly("/w/x", "-a", "f", "-b");
        assertThat(of(Recipe.Mode.DIRECT, List.of("{.}.log"), "s.1/{seed}.in", "{/}", "{cores}{x}{", "")
                        .argv())
                .containsExactly("/w/x", "s.1/{seed}.log", "{seed}.in", "4{x}{", "");
        assertThat(of(Recipe.Mode.DIRECT, List.of("{.}"), "s.1/.rc").argv()).containsExactly("/w/x", "s.1/.rc");
    }

    @Test
    void underShellOnlyFileIsLeftToTheShell() {
        assertThat(of(Recipe.Mode.SHELL, List.of("a b", "$x={}"), "*.in").argv())
                .containsExactly("/bin/sh", "-c", "/w/x 'a b' '$x='*.in");
    }

    @Test
    void showsTheOriginalsLine() {
        assertThat(of(Recipe.Mode.DIRECT, List.of(), "f").shown()).isEqualTo("x f > f.slog");
        assertThat(of(Recipe.Mode.DIRECT, List.of(), "").shown()).isEqualTo("x  > .slog");
        assertThat(of(Recipe.Mode.DIRECT, List.of(), "").directory()).isEqualTo("/w/d/");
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
