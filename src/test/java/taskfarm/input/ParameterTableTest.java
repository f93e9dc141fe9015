package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

class ParameterTableTest {
    private final List<String> warnings = new ArrayList<>();

    private Set<String> used = Set.of();

    @TempDir
    Path folder;

    private Parameters read(String text) throws IOException {
        Files.writeString(folder.resolve("p.csv"), text);
        return ParameterTable.read(
                new InputFile(folder.toString(), "p.csv"),
                keys -> !Collections.disjoint(keys, used),
                () -> used,
                warnings::add);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "T,name\n007,\"a, b\"\n1e3,voilà\n",
                "\ufeffT,name\r\n007,\"a, b\"\r\n1e3,voilà",
                "T;name\r007;a, b\r1e3;voilà\r",
                "T\tname\n007\ta, b\n1e3\tvoilà\n",
                "T|name\n007|a, b\n1e3|voilà\n",
                "sep=;\n\"T\";\"name\"\n\"007\";\"a, b\"\n\"1e3\";\"voilà\"\n",
                "\n,,\nT,name,\n\n007,\"a, b\",\n,,\n1e3,voilà,\n  \n",
                ",T,name\n,007,\"a, b\"\n,1e3,voilà\n",
                "T ,\tname\n 007 , \"a, b\" \n1e3,\tvoilà \n"
            })
    void aTableMeansTheSameHoweverItWasSaved(String text) throws IOException {
        assertThat(read(text))
                .isEqualTo(new Parameters(
                        List.of("T", "name"), List.of(List.of("007", "a, b"), List.of("1e3", Raw.fromText("voilà")))));
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id\tT\n#q2:types\tnumeric\n# a note, on two\na\t1\n#b was lost\nc\t2\n",
                "Melting, second try\n\nid;T\na;1\nc;2\n",
                "Melting,\nid,T\na,1\nc,2\n",
                "id   T\n a   1\n c   2\n",
                "# id T\na 1\n# none\nc 2\n",
                "[Header],\nDate,2030-01-01\n[Reads]\n151\n[Data],\nid,T\na,1\nc,2\n[Cloud_Data]\nx,y,z\n"
            })
    void theKeysThatTheJobsUseShowWhichRowIsTheHeader(String text) throws IOException {
        used = Set.of("T", "id");

        assertThat(read(text))
                .isEqualTo(new Parameters(List.of("id", "T"), List.of(List.of("a", "1"), List.of("c", "2"))));
        assertThat(warnings).isEmpty();
    }

    @Test
    void aRowThatStartsWithAHashAndMayBeDataRunsWithAWarning() throws IOException {
        assertThat(read("colour,n\n#ff0000,1\n").rows()).containsExactly(List.of("#ff0000", "1"));
        assertThat(warnings).singleElement().asString().startsWith("p.csv:2: the row starts with `#ff0000`");
    }

    @Test
    void quotesKeepBlanksQuotesAndLineBreaks() throws IOException {
        assertThat(read("a,b\n\" x \",\"5\"\" disk\n\nend\"\n").rows())
                .containsExactly(List.of(" x ", "5\" disk\n\nend"));
    }

    @Test
    void anEmptyCellIsPassedOnWithAWarning() throws IOException {
        assertThat(read("a\tb\n\t1\n").rows()).containsExactly(List.of("", "1"));
        assertThat(warnings).singleElement().asString().startsWith("p.csv:2: a is empty");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0,5", "1.234,5", "\u22127", "1\u00a0234", "(7)", "7-"})
    void aNumberWrittenForPeopleIsPassedOnWithAWarning(String number) throws IOException {
        assertThat(read("a;b\n" + number + ";2024-01-31\n").rows())
                .containsExactly(List.of(Raw.fromText(number), "2024-01-31"));
        assertThat(warnings).singleElement().asString().startsWith("p.csv:2: a is `");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("", "p.csv: there are no values"),
                arguments("T,n\n", "p.csv: there are no values"),
                arguments("280,1\n300,2\n", "p.csv:1: `280` looks like a value"),
                arguments("My sweep\nT,n\n1,2\n", "p.csv:2: `n` in column 2 has no key"),
                arguments("My sweep,\nT,n\n1,2\n", "p.csv:2: `n` in column 2 has no key"),
                arguments("T,n\n\n1,\"a\nb\"\n3\n", "p.csv:5: the row has 1 cell"),
                arguments("T,n\n1,2\n3,\"4\n", "p.csv:3: a quoted value"),
                arguments("T,n\n1,2\n1,2\n", "p.csv:3: the row repeats line 2"),
                arguments("T,n\n1,2\nT,n\n", "p.csv:3: the row repeats line 1"),
                arguments("T,n\n(K),-\n1,2\n", "p.csv:2: the row seems to hold units"),
                arguments("T,n\n1,2\nTotal,2\n", "p.csv:3: the row seems to hold totals"),
                arguments("T,T\n1,2\n", "p.csv:1: the key `T` is given twice"),
                arguments("T,K;n\n1;2\n", "p.csv:1: the first row has both commas and semicolons"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeIsNamedWithItsLine(String text, String message) {
        assertThatThrownBy(() -> read(text)).isInstanceOf(UserError.class).hasMessageStartingWith(message);
    }
}
