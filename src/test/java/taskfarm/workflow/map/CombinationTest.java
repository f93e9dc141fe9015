package taskfarm.workflow.map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.input.JobSyntax;
import taskfarm.job.Needs;
import taskfarm.os.UserError;

class CombinationTest {
    private static final List<String> AWKWARD = List.of(
            "",
            ".",
            "..",
            "../..",
            "/",
            "%2F",
            "%",
            ",",
            "=",
            "1,b=1",
            "1",
            "~",
            " ",
            "\t",
            "\"",
            "'",
            "#",
            "--",
            "$x",
            "\\",
            "{b}",
            "\u00c3\u00a9",
            "\u00ff",
            "x".repeat(300),
            "x".repeat(301));

    private static Combination of(String a, String b) {
        return Combination.of(List.of("a", "b"), List.of(a, b), List.of("a", "b"));
    }

    @Test
    void aNameIsReadableAndIgnoresTheOrderOfKeys() {
        assertThat(Combination.of(List.of("n", "T"), List.of("a/b", "-1.5"), List.of("n", "T"))
                        .directory())
                .isEqualTo("T=-1.5,n=a%2Fb");
    }

    @Test
    void namesAreDistinctShortAndStayInTheFolder() {
        List<String> names = new ArrayList<>();
        AWKWARD.forEach(a -> AWKWARD.forEach(b -> names.add(of(a, b).directory())));

        assertThat(names).doesNotHaveDuplicates().allMatch(name -> name.matches("a=[\\w.+=,%~-]{1,126}"));
    }

    @Test
    void theJobFileGivesEachValueBack() {
        JobLineWriter lines = new JobLineWriter(
                "my map", List.of("{a}", "<{a}>", "${a}", "{seed}{c}"), List.of("{b}.out"), List.of());
        for (String value : AWKWARD) {
            var line = new JobSyntax(false, Needs.NONE, directory -> false).parse(lines.line(of(value, "7")), 1);

            assertThat(line.arguments()).containsExactly(value, "<" + value + ">", "${a}", "{seed}{c}");
            assertThat(line.directory()).isEqualTo("my map/" + of(value, "7").directory());
            assertThat(line.needs().expect()).containsExactly("7.out");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "x{.}", "{/}", "{seed}", "{cores}", "{", "{seed", "a\nb", "a\rb", "\u0001"})
    void whatTheJobFileWouldChangeIsRefused(String value) {
        JobLineWriter lines = new JobLineWriter("map", List.of("{a}}"), List.of(), List.of());

        assertThatThrownBy(() -> lines.line(of(value, "")))
                .isInstanceOf(UserError.class)
                .hasMessageContaining("a job file");
    }
}
