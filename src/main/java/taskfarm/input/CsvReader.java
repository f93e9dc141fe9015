package taskfarm.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import taskfarm.os.UserError;

/** Splits a file that a spreadsheet saved into raw cells. Empty rows are dropped. */
final class CsvReader {
    private static final String SEPARATORS = ",;\t|";
    private static final List<String> SEPARATOR_NAMES = List.of("commas", "semicolons", "tabs", "`|`");
    private static final Pattern WORKBOOK = Pattern.compile("(?i).*\\.(xls[xmb]?|ods|numbers)");
    /** Excel's way to state the separator. */
    private static final Pattern STATED = Pattern.compile("(?i)\"?sep=(.)\"?");

    private static final Pattern SECTION = Pattern.compile("\\[[\\w ]+][\\s,;]*");
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\S+");
    private static final Pattern EMPTY = Pattern.compile("[\\s,;|\"]*");

    /** The parsed cells take at least this many times the memory of the table's text. */
    private static final long CELLS_PER_TEXT = 8;

    private static final int MOST_LINES_ABOVE_KEYS = 200;

    private final InputFile file;
    private final List<String> lines = new ArrayList<>();
    private final InputSizeGuard sizeGuard = new InputSizeGuard();
    private long length;
    private int filledLines;

    record Row(int line, List<String> cells) {}

    CsvReader(InputFile file) {
        this.file = file;
        if (WORKBOOK.matcher(file.name()).matches()) {
            throw new UserError(file.name() + ": this is a workbook, not text; save the sheet as CSV");
        }
        file.read((line, number) -> take(line));
    }

    /** The rows of a file whose first one holds the keys, and so tells the separator. */
    List<Row> rows() {
        char separator = 0;
        for (int first = 0; first < lines.size(); first++) {
            String line = lines.get(first);
            Matcher stated = STATED.matcher(line);
            if (separator == 0 && stated.matches() && SEPARATORS.contains(stated.group(1))) {
                separator = stated.group(1).charAt(0);
            } else if (!EMPTY.matcher(line).matches()) {
                try {
                    separator = separator == 0 ? separatorOf(line) : separator;
                } catch (UserError mixed) {
                    throw mixed.at(file.name() + ":" + (first + 1));
                }
                return rows(first, lines.size(), separator);
            }
        }
        return List.of();
    }

    /**
     * The rows from the one that has most of these keys, with whichever separator that takes, up to the next heading such as
     * {@code [Data]}. Empty where no row has any, or two have equally many.
     */
    List<Row> rowsUnder(Set<String> usedKeys) {
        Set<String> wanted =
                usedKeys.stream().map(key -> key.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
        long most = 0;
        int header = -1;
        char separator = 0;
        boolean tie = false;
        for (int at = 0; at < Math.min(lines.size(), MOST_LINES_ABOVE_KEYS); at++) {
            for (char each : (SEPARATORS + " ").toCharArray()) {
                // Blanks part the columns only where nothing else does, as a title has them too.
                boolean possible = each != ' ' || isPartedByBlanks(at);
                long found = Stream.of(lines.get(at).split(Pattern.quote("" + each), -1))
                        .map(cell -> cell.strip().replaceAll("^[\"#]+|\"$", "").toLowerCase(Locale.ROOT))
                        .distinct()
                        .filter(wanted::contains)
                        .count();
                if (possible && found > most) {
                    most = found;
                    header = at;
                    separator = each;
                    tie = false;
                }
                tie |= possible
                        && found == most
                        && at != header
                        && lines.get(at).indexOf(each) >= 0;
            }
        }
        if (most == 0 || tie) {
            return List.of();
        }
        int end = header + 1;
        while (end < lines.size() && !SECTION.matcher(lines.get(end)).matches()) {
            end++;
        }
        return rows(header, end, separator);
    }

    /** Whether this line and the next filled one have equally many words. */
    private boolean isPartedByBlanks(int at) {
        String next = lines.subList(at + 1, lines.size()).stream()
                .filter(JobFile::isFilled)
                .findFirst()
                .orElse("");
        return words(lines.get(at).replaceFirst("^\\s*#\\s", "")).size()
                == words(next).size();
    }

    private static List<String> words(String line) {
        return WORD.matcher(line)
                .results()
                .map(word -> word.group().replaceAll("^\"(.*)\"$", "$1"))
                .toList();
    }

    private void take(String line) {
        length += line.length() + 1;
        if (!EMPTY.matcher(line).matches() && ++filledLines > JobFile.MAX_JOBS + 1) {
            throw Parameters.tooMany();
        }
        sizeGuard.check(CELLS_PER_TEXT * length, lines.size() + 1);
        lines.add(line);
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

    private List<Row> rows(int from, int to, char separator) {
        if (separator == ' ') {
            return IntStream.range(from, to)
                    .filter(at -> at == from || JobFile.isFilled(lines.get(at)))
                    .mapToObj(at -> new Row(
                            at + 1, words(at == from ? lines.get(at).replaceFirst("^\\s*#\\s", "") : lines.get(at))))
                    .filter(row -> !row.cells().isEmpty())
                    .toList();
        }
        CSVFormat format = CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .get();
        List<Row> rows = new ArrayList<>();
        int line = from + 1;
        try (CSVParser parser = CSVParser.parse(String.join("\n", lines.subList(from, to)), format)) {
            for (CSVRecord record : parser) {
                if (!record.stream().allMatch(String::isBlank)) {
                    rows.add(new Row(line, List.of(record.values())));
                }
                line = (int) parser.getCurrentLineNumber() + from + 1;
            }
        } catch (IOException | UncheckedIOException malformed) {
            throw new UserError(file.name() + ":" + line + ": a quoted value doesn't end at the next of the "
                    + name(separator) + "; close its quote there, and double a quote that is part of it");
        }
        return rows;
    }
}
