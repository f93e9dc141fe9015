package taskfarm.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.job.Needs;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

class JobFileTest {
    private static List<JobLine> parse(JobSyntax syntax, String raw) {
        List<JobLine> jobs = new ArrayList<>();
        try {
            new Lines("jobs.txt", (text, number) -> {
                        JobLine line = syntax.parse(text, number);
                        if (line != null) {
                            jobs.add(line);
                        }
                    })
                    .read(new ByteArrayInputStream(Raw.bytes(raw)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return jobs;
    }

    private static List<JobLine> parse(String raw) {
        return parse(new JobSyntax(false, Needs.NONE, "real,dir"::equals), raw);
    }

    private static JobLine only(String raw) {
        return parse(raw).get(0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a x\r\nb y\r\n",
                "a x\rb y\r",
                "a x\nb y",
                "\u00ef\u00bb\u00bfa x\n\u00ef\u00bb\u00bfb y\n",
                "a\tx\t\n  b \t y # why\n",
                "\"a\" 'x'\nb y\n\n\t\n# the end"
            })
    void readsTheSameJobsHoweverTheFileWasSaved(String saved) {
        assertThat(parse(saved)).isEqualTo(parse("a x\nb y\n")).hasSize(2);
    }

    @Test
    void readsEveryPartOfALine() {
        JobLine line = only("\n\"run \"\"7\"\"\" in#1 CORES=4 mem=1.5GiB timeout=1-12:00:00 expect=a expect={.}.b"
                + " cpu=AVX2,fma arch=arm64 checkpoint=sigusr1 -- --steps '5 000' -- x=1 # no");
        assertThat(line.number()).isEqualTo(2);
        assertThat(line.directory()).isEqualTo("run \"7\"");
        assertThat(line.file()).isEqualTo("in#1");
        assertThat(line.arguments()).containsExactly("--steps", "5 000", "--", "x=1");
        assertThat(line.needs())
                .isEqualTo(new Needs(
                        4,
                        3L << 29,
                        0,
                        null,
                        Duration.ofHours(36),
                        "",
                        List.of("avx2", "fma"),
                        "aarch64",
                        0,
                        List.of("a", "{.}.b"),
                        10,
                        "",
                        List.of(),
                        List.of(),
                        0,
                        List.of(),
                        0,
                        0));
    }

    @Test
    void theSecondFieldIsTheFileUnlessItIsASettingOrDashes() {
        assertThat(only("T=300 n=5").file()).isEqualTo("n=5");
        assertThat(only("mem=2G cores=2").directory()).isEqualTo("mem=2G");
        assertThat(only("a cores=2").file()).isEmpty();
        assertThat(only("a -- x").file()).isEmpty();
        assertThat(only("a '--' -- x").file()).isEqualTo("--");
        assertThat(only("real,dir").directory()).isEqualTo("real,dir");
    }

    @Test
    void aLinesSettingsGoOverTheDefaults() {
        Settings defaults = new Settings(Needs.NONE);
        defaults.set("gpus", "1");
        defaults.set("cores", "2");
        List<JobLine> lines = parse(new JobSyntax(false, defaults.needs(), name -> false), "a x\na x gpus=0\n");
        assertThat(lines).extracting(line -> line.needs().gpus()).containsExactly(1, 0);
        assertThat(lines).extracting(line -> line.needs().cores()).containsExactly(2, 2);
    }

    @Test
    void warnsOnceOfIgnoredWords() {
        JobSyntax syntax = new JobSyntax(false, Needs.NONE, name -> false);
        assertThat(parse(syntax, "a x\na y some words\na z more\n")).hasSize(3);
        List<String> said = new ArrayList<>();
        syntax.finish("jobs", said::add);
        assertThat(said).singleElement().asString().startsWith("jobs:2: `some` is ignored");
    }

    @Test
    void aCommandIsTakenAsItStands() {
        assertThat(parse(new JobSyntax(true, Needs.NONE, name -> false), "# no\n\necho 'a {} # mem=1\r\n"))
                .containsExactly(new JobLine(3, ".", "", List.of("echo 'a {} # mem=1"), Needs.NONE));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '^', quoteCharacter = '`', textBlock = """
            a,job.sh               ^ separated by commas
            a, job.sh              ^ separated by commas
            a;job.sh               ^ separated by semicolons
            "a","job.sh"           ^ as in a CSV file
            "a x                   ^ never closed
            "" x                   ^ directory is empty
            a x memory=2G          ^ memory=: no such setting
            a x mem=2              ^ not a size with a unit
            a x mem= 2G            ^ value is missing
            a x time=90            ^ ambiguous
            a x time=10:00         ^ ambiguous
            a x timeout=0s         ^ no time at all
            a x cores=0            ^ from 1 to
            a x cores=1 cores=2    ^ given twice
            a x cpu=4              ^ write cores=4
            a x checkpoint=KILL    ^ can catch
            a x expect="my file"   ^ quote all of it
            """)
    void aMistakeNamesItsLineAndCause(String line, String cause) {
        assertThatThrownBy(() -> parse("ok x\r\n" + line + "\n"))
                .isInstanceOf(UserError.class)
                .hasMessageStartingWith("jobs.txt:2: ")
                .hasMessageContaining(cause)
                .hasMessageContaining("; ");
    }

    @ParameterizedTest
    @CsvSource({"90s,90000", "10M,600000", "1h30m,5400000", "2d,172800000", "01:30:00,5400000", "0.25s,250", "5ms,5"})
    void readsDurations(String text, long millis) {
        assertThat(Quantities.duration(text)).hasMillis(millis);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2G", "2GB", "2gb", "2GiB", "2048M", "2097152k"})
    void sizesArePowersOf1024(String text) {
        assertThat(Quantities.size(text)).isEqualTo(2L << 30);
    }

    @Test
    void refusesUtf16AndBinary() {
        assertThatThrownBy(() -> parse(Raw.of("a x\n".getBytes(StandardCharsets.UTF_16))))
                .hasMessageContaining("the file is UTF-16");
        assertThatThrownBy(() -> parse("\u007fELF\2\1\1\0")).hasMessageContaining("binary");
    }

    @Test
    void refusesAnEndlessLineAtTheLimit() {
        assertThat(only("a " + "x".repeat(Lines.MAX_LINE - 2)).file()).hasSize(Lines.MAX_LINE - 2);
        assertThatThrownBy(() -> parse("a " + "x".repeat(Lines.MAX_LINE - 1))).hasMessageContaining("64 KiB");
        InputStream endless = new InputStream() {
            @Override
            public int read() {
                return 'x';
            }
        };
        assertThatThrownBy(() -> new Lines("-", (text, number) -> {}).read(endless))
                .hasMessageStartingWith("-:1: the line is longer");
    }

    @Provide
    Arbitrary<List<String>> names() {
        return Arbitraries.strings()
                .withChars("ab -#'\"\t,;=$\\{}\u00e9\u00ff")
                .ofMinLength(1)
                .ofMaxLength(6)
                .list()
                .ofMinSize(2)
                .ofMaxSize(6);
    }

    @Property(seed = "1", tries = 500)
    void anyNamesSurviveQuoting(@ForAll("names") List<String> names) {
        List<String> arguments = names.subList(2, names.size());
        String line = Word.quote(names.get(0)) + "\t" + Word.quote(names.get(1)) + " -- "
                + arguments.stream().map(Word::quote).collect(Collectors.joining(" "));
        assertThat(parse(line)).containsExactly(new JobLine(1, names.get(0), names.get(1), arguments, Needs.NONE));
    }

    @Provide
    Arbitrary<String> soup() {
        return Arbitraries.of(
                        " ", "\n", "\r", "\"", "'", "#", "--", "a", ",", "mem=", "time=", "cpu=", "1", ".", ":", "G",
                        "\0")
                .list()
                .ofMaxSize(25)
                .map(parts -> String.join("", parts));
    }

    @Property(seed = "2", tries = 3000)
    void anyTextGivesJobsOrAPlacedMistake(@ForAll("soup") String text) {
        try {
            assertThat(parse(text))
                    .allSatisfy(line -> assertThat(line.directory()).isNotEmpty());
        } catch (UserError mistake) {
            assertThat(mistake).hasMessageMatching("(?s)jobs.txt:\\d+: .+; .+");
        }
    }
}
