package taskfarm.report;

import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import taskfarm.os.Raw;

/** CSV and TSV that are safe to open in a spreadsheet: text that it would run as a formula gets a leading {@code '}. */
final class SpreadsheetWriter {
    /** With their full-width forms, and the quote that a spreadsheet would strip from in front of them. */
    private static final Pattern FORMULA = Pattern.compile("[\\s\"]*+[-=+@\\uff0d\\uff1d\\uff0b\\uff20]");

    private static final Pattern NUMBER = Pattern.compile(" *+[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)? *+");
    private static final CSVFormat QUOTED =
            CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.ALL).get();

    private SpreadsheetWriter() {}

    static void csv(Table table, Writer out) throws IOException {
        csvRow(table.header(), out);
        for (List<Cell> row : table.rows()) {
            csvRow(row, out);
        }
    }

    static void tsv(Table table, Writer out) throws IOException {
        tsvRow(table.header(), out);
        for (List<Cell> row : table.rows()) {
            tsvRow(row, out);
        }
    }

    private static void csvRow(List<Cell> row, Writer out) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < row.size(); i++) {
            String text = escaped(withoutFormula(row.get(i).content()), false);
            // Some spreadsheets split at these too, which would start a new cell in the middle of the text.
            boolean splits = text.indexOf(';') >= 0 || text.indexOf('\t') >= 0;
            (splits ? QUOTED : CSVFormat.RFC4180).print(text, line, i == 0);
        }
        out.append(line).append('\n');
    }

    private static void tsvRow(List<Cell> row, Writer out) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < row.size(); i++) {
            String text = escaped(withoutFormula(row.get(i).content()), true);
            // A reader would take an opening quote to run on through tabs and rows.
            line.append(i == 0 ? "" : "\t")
                    .append(text.startsWith("\"") ? "'" : "")
                    .append(text);
        }
        out.append(line).append('\n');
    }

    private static String withoutFormula(String raw) {
        if (raw.isEmpty() || (raw.charAt(0) < 0x80 && Character.isLetterOrDigit(raw.charAt(0)))) {
            return raw;
        }
        return FORMULA.matcher(Raw.toText(raw)).lookingAt()
                        && !NUMBER.matcher(raw).matches()
                ? "'" + raw
                : raw;
    }

    /** CSV can quote tabs and line ends; TSV can't. Neither passes other control characters on to a terminal. */
    private static String escaped(String raw, boolean tsv) {
        if (Printable.isPlain(raw) && raw.indexOf('\\') < 0) {
            return raw;
        }
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < raw.length(); i++) {
            char c = raw.charAt(i);
            int named = "\t\n\r\\".indexOf(c);
            if (named >= 0) {
                escaped.append(tsv ? "\\" : "").append(tsv ? "tnr\\".charAt(named) : c);
            } else if (c < ' ' || c == 0x7f) {
                escaped.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                escaped.append(c);
            }
        }
        return escaped.toString();
    }
}
