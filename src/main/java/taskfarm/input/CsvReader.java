package taskfarm.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import taskfarm.os.UserError;

/** Splits a file that a spreadsheet saved into raw cells. Its first row tells the separator; empty rows are dropped. */
final class CsvReader {
    private static final String SEPARATORS = ",;\t|";
    private static final List<String> SEPARATOR_NAMES = List.of("commas", "semicolons", "tabs", "`|`");
    private static final Pattern WORKBOOK = Pattern.compile("(?i).*\\.(xls[xmb]?|ods|numbers)");
    /** Excel's way to state the separator. */
    private static final Pattern STATED = Pattern.compile("(?i)\"?sep=(.)\"?");

    private static final Pattern EMPTY = Pattern.compile("[\\s,;|\"]*");

    /** The parsed cells take at least this many times the memory of the table's text. */
    private static final long CELLS_PER_TEXT = 8;

    private final InputFile file;
    private final StringBuilder text = new StringBuilder();
    private final InputSizeGuard sizeGuard = new InputSizeGuard();
    private char separator;
    private int filledLines;

    record Row(int line, List<String> cells) {}

    private CsvReader(InputFile file) {
        this.file = file;
    }

    static List<Row> read(InputFile file) {
        if (WORKBOOK.matcher(file.name()).matches()) {
            throw new UserError(file.name() + ": this is a workbook, not text; save the sheet as CSV");
        }
        CsvReader reader = new CsvReader(file);
        file.read((line, number) -> reader.take(line));
        return reader.separator == 0 ? List.of() : reader.rows();
    }

    private void take(String line) {
        if (!EMPTY.matcher(line).matches()) {
            if (separator == 0) {
                Matcher stated = STATED.matcher(line);
                if (stated.matches() && SEPARATORS.contains(stated.group(1))) {
                    separator = stated.group(1).charAt(0);
                    text.append('\n');
                    return;
                }
                separator = separatorOf(line);
            }
            if (++filledLines > JobFile.MAX_JOBS + 1) {
                throw Parameters.tooMany();
            }
            sizeGuard.check(CELLS_PER_TEXT * text.length(), filledLines);
        }
        text.append(separator == 0 ? "" : line).append('\n');
    }

    private static char separatorOf(String header) {
        // Tabs beside another separator only line the columns up.
        String bare = header.replaceAll("\"[^\"]*\"", "x").replaceAll("[ \t]*([,;|])[ \t]*", "$1");
        int[] found = SEPARATORS.chars().filter(c -> bare.indexOf(c) >= 0).toArray();
        if (found.length > 1) {
            throw new UserError("the first row has both " + name(found[0]) + " and " + name(found[1])
                    + "; separate the keys with one of them, and put quotes around a key that holds the other");
        }
        return found.length == 0 ? ',' : (char) found[0];
    }

    private static String name(int separator) {
        return SEPARATOR_NAMES.get(SEPARATORS.indexOf(separator));
    }

    private List<Row> rows() {
        CSVFormat format = CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .get();
        List<Row> rows = new ArrayList<>();
        int line = 1;
        try (CSVParser parser = CSVParser.parse(text.toString(), format)) {
            for (CSVRecord record : parser) {
                if (!record.stream().allMatch(String::isBlank)) {
                    rows.add(new Row(line, List.of(record.values())));
                }
                line = (int) parser.getCurrentLineNumber() + 1;
            }
        } catch (IOException | UncheckedIOException malformed) {
            throw new UserError(file.name() + ":" + line + ": a quoted value doesn't end at the next of the "
                    + name(separator) + "; close its quote there, and double a quote that is part of it");
        }
        return rows;
    }
}
