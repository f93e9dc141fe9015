package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

class TableTest {
    private static final Table SMALL = new Table(
            List.of("name", "n", "note"),
            List.of(
                    List.of(Cell.text(Raw.fromText("größe")), Cell.number(-5), Cell.UNKNOWN),
                    List.of(Cell.text("a,b"), Cell.number(1200), Cell.text("x"))));

    static String written(Table table, Format format) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        table.write(format, out);
        return Raw.toText(Raw.of(out.toByteArray()));
    }

    private static String cell(String text, Format format) throws IOException {
        Table table = new Table(List.of("a", "b"), List.of(List.of(Cell.number(1), Cell.text(Raw.fromText(text)))));
        String written = written(table, format);
        return written.substring("a,b\n1,".length(), written.length() - 1);
    }

    @Test
    void writesEachFormat() throws IOException {
        assertThat(written(SMALL, Format.TABLE)).isEqualTo("name      n  note\ngröße    -5  -\na,b    1200  x\n");
        assertThat(written(SMALL, Format.TSV)).isEqualTo("name\tn\tnote\ngröße\t-5\t\na,b\t1200\tx\n");
        assertThat(written(SMALL, Format.CSV)).isEqualTo("name,n,note\ngröße,-5,\n\"a,b\",1200,x\n");
        ObjectMapper json = new ObjectMapper();
        assertThat(json.readTree(written(SMALL, Format.JSON)))
                .isEqualTo(json.readTree(
                        "[{\"name\":\"größe\",\"n\":-5,\"note\":null},{\"name\":\"a,b\",\"n\":1200,\"note\":\"x\"}]"));
        assertThat(written(new Table(List.of("a"), List.of()), Format.JSON)).isEqualTo("[]\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t=1", "\r\n=1", "\"=1\"", "＝1", "--steps 5"})
    void textNeverBecomesAFormula(String text) throws IOException {
        assertThat(cell(text, Format.TSV)).startsWith("'");
        assertThat(firstCsvField(cell(text, Format.CSV))).isEqualTo("'" + text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-5", "-76.25", "-1.5e-3", "+2", "-.5", "a=b"})
    void numbersAndPlainTextAreLeftAlone(String text) throws IOException {
        assertThat(cell(text, Format.TSV)).isEqualTo(text);
        assertThat(cell(text, Format.CSV)).isEqualTo(text);
    }

    @Test
    void textCannotBreakRowsOrCells() throws IOException {
        assertThat(cell("a\tb\nc\\d\033[2J", Format.TSV)).isEqualTo("a\\tb\\nc\\\\d\\x1b[2J");
        assertThat(cell("\"open", Format.TSV)).isEqualTo("'\"open");
        assertThat(firstCsvField(cell("a\tb\n\"c\",d", Format.CSV))).isEqualTo("a\tb\n\"c\",d");
        assertThat(cell("a;=1", Format.CSV)).isEqualTo("\"a;=1\"");
        assertThat(cell("a\nb\033[31m", Format.TABLE)).endsWith("a b");
    }

    @Test
    void sheetsKeepBytesThatAreNotUtf8() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        new Table(List.of("a"), List.of(List.of(Cell.text("caf\u00e9")))).write(Format.TSV, out);
        assertThat(Raw.of(out.toByteArray())).isEqualTo("a\ncaf\u00e9\n");
    }

    @ParameterizedTest
    @EnumSource
    void rowsAreWrittenAsTheyComeAndACutTableIsNotClosed(Format format) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Table table = new Table(
                List.of("n"),
                () -> IntStream.range(0, 50_001).mapToObj(TableTest::rowOrError).iterator());
        assertThatThrownBy(() -> table.write(format, out)).isInstanceOf(UserError.class);
        assertThat(Raw.of(out.toByteArray())).contains("30000").doesNotContain("]");
    }

    private static List<Cell> rowOrError(int n) {
        if (n == 50_000) {
            throw new UserError("cut");
        }
        return List.of(Cell.number(n));
    }

    private static String firstCsvField(String csv) throws IOException {
        try (CSVParser parser = CSVParser.parse(csv, CSVFormat.RFC4180)) {
            return parser.getRecords().get(0).get(0);
        }
    }
}
