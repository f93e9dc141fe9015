package taskfarm.input;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import taskfarm.input.CsvReader.Row;
import taskfarm.os.Raw;
import taskfarm.os.Units;
import taskfarm.os.UserError;

/** Reads {@code --table}: a row of keys, then a row for each combination. */
public final class ParameterTable {
    private static final Pattern NUMBER = Pattern.compile("[-+]?[.,]?\\d[\\d.,]*([eE][-+]?\\d+)?");
    /**
     * A number formatted for display: with a comma, in brackets, with its sign last, or with a Unicode minus, blank or
     * digits.
     */
    private static final Pattern FORMATTED_NUMBER = Pattern.compile("[-+]?\\d[\\d.]*,[\\d.,]+([eE][-+]?\\d+)?"
            + "|\\([\\d.,]+\\)|[\\d.,]+-|(?=.*[\\u2212\\u00a0\\u202f\\uff10-\\uff19])\\P{L}+");

    private static final Pattern TOTAL = Pattern.compile("(?i)(grand )?(totals?|sum):?");
    private static final Pattern UNIT = Pattern.compile("|-|\\(\\D.*\\)|\\[\\D.*]");
    private static final String KEYS_FIRST = "the first row must name the keys, with no title or comment above it";

    private final String name;
    private final Row header;
    /** Spreadsheets save columns that were merely formatted; those have neither a key nor values. */
    private final int[] columns;

    private final Map<String, String> firstWarningOfKind = new HashMap<>();

    private ParameterTable(String name, Row header) {
        this.name = name;
        this.header = header;
        this.columns = IntStream.range(0, header.cells().size())
                .filter(column -> !header.cells().get(column).isBlank())
                .toArray();
    }

    /**
     * Takes the first row for the keys. Where that fails, or gives no key that the jobs use, it looks for the row that has them.
     *
     * @param usedNames the names in braces that the jobs have, which may take a while to find
     */
    public static Parameters read(
            InputFile file,
            Predicate<List<String>> anyIsUsed,
            Supplier<Set<String>> usedNames,
            Consumer<String> warnings) {
        CsvReader csv = new CsvReader(file);
        List<String> firstWarnings = new ArrayList<>();
        Parameters plain = null;
        UserError mistake = null;
        try {
            plain = of(file, csv.rows(), firstWarnings::add);
        } catch (UserError e) {
            mistake = e;
        }
        List<Row> rows = plain != null && anyIsUsed.test(plain.keys()) ? List.of() : csv.rowsUnder(usedNames.get());
        if (rows.size() > 1) {
            return of(file, rows, warnings);
        } else if (plain == null) {
            throw Objects.requireNonNull(mistake);
        }
        firstWarnings.forEach(warnings);
        return plain;
    }

    private static Parameters of(InputFile file, List<Row> rows, Consumer<String> warnings) {
        if (rows.size() < 2) {
            throw new UserError(file.name() + ": there are no values in it; write a row of keys, then a row for each"
                    + " combination");
        }
        ParameterTable table = new ParameterTable(file.name(), rows.get(0));
        List<String> keys = table.keys();
        Parameters parameters = new Parameters(
                keys,
                table.values(
                        keys,
                        rows.subList(1, rows.size()).stream()
                                .filter(row -> !table.isComment(row))
                                .toList()));
        if (parameters.rows().isEmpty()) {
            throw new UserError(
                    file.name() + ": there are only comments below its keys; write a row for each combination");
        }
        table.firstWarningOfKind.values().forEach(warnings);
        return parameters;
    }

    private List<String> keys() {
        List<String> keys = keyedCells(header).stream().map(String::strip).toList();
        try {
            for (String key : keys) {
                if (NUMBER.matcher(key).matches()) {
                    throw new UserError("`" + key + "` looks like a value; " + KEYS_FIRST);
                }
            }
            Parameters.checkKeys(keys);
        } catch (UserError mistake) {
            throw mistake.at(location(header));
        }
        return keys;
    }

    private List<List<String>> values(List<String> keys, List<Row> rows) {
        Map<List<String>, Integer> lineOf = new HashMap<>(Map.of(keys, header.line()));
        List<List<String>> combinations = new ArrayList<>();
        for (Row row : rows) {
            checkWidth(row);
            List<String> values = keyedCells(row);
            Integer earlier = lineOf.put(values, row.line());
            if (earlier != null) {
                throw new UserError(location(row) + ": the row repeats line " + earlier + "; remove it"
                        + (values.equals(keys) ? "" : ", or tell the two apart by a column such as replica"));
            }
            for (int i = 0; i < keys.size(); i++) {
                warnIfOdd(row, keys.get(i), values.get(i));
            }
            combinations.add(values);
        }
        if (rows.size() > 1) {
            refuseUnits(rows.get(0), rows.get(1));
            refuseTotals(rows.get(rows.size() - 1), rows.get(rows.size() - 2));
        }
        return combinations;
    }

    /** A row that starts with {@code #} and fills every column may be data, such as a colour. */
    private boolean isComment(Row row) {
        String first = row.cells().get(0);
        if (!first.startsWith("#")) {
            return false;
        }
        long filled = row.cells().stream().filter(cell -> !cell.isBlank()).count();
        boolean comment = first.startsWith("#q2:")
                || (columns.length == 1
                        ? first.matches("#+(\\s.*)?") || filled > 1
                        : (filled == 1 && first.contains(" "))
                                || row.cells().size() != header.cells().size());
        if (!comment) {
            firstWarningOfKind.putIfAbsent(
                    "#",
                    location(row) + ": the row starts with `" + first
                            + "`, and is run as a job; remove it if it is a comment");
        }
        return comment;
    }

    private void refuseUnits(Row first, Row next) {
        if (keyedCells(first).stream().allMatch(UNIT.asMatchPredicate())
                && keyedCells(next).stream().anyMatch(NUMBER.asMatchPredicate())) {
            throw new UserError(location(first) + ": the row seems to hold units, and would be run as a job; remove it,"
                    + " or move it further down if it is meant");
        }
    }

    private void refuseTotals(Row last, Row before) {
        if (TOTAL.matcher(keyedCells(last).get(0)).matches()
                && (keyedCells(last).contains("")
                        || NUMBER.matcher(keyedCells(before).get(0)).matches())) {
            throw new UserError(location(last) + ": the row seems to hold totals, and would be run as a job; remove it,"
                    + " or move it further up if it is meant");
        } else if (TOTAL.matcher(keyedCells(last).get(0)).matches()) {
            firstWarningOfKind.put("total", location(last) + ": the row is run as a job; remove it if it holds totals");
        }
    }

    private void checkWidth(Row row) {
        List<String> cells = row.cells();
        if (cells.size() <= columns[columns.length - 1]) {
            throw new UserError(location(row) + ": the row has " + Units.count(cells.size(), "cell") + " where line "
                    + header.line() + " has " + header.cells().size() + "; give each key a value, use one separator"
                    + " throughout, and remove notes and totals");
        }
        for (int i = 0; i < cells.size(); i++) {
            if (!cells.get(i).isBlank()
                    && (i >= header.cells().size() || header.cells().get(i).isBlank())) {
                throw new UserError(location(row) + ": `" + cells.get(i) + "` in column " + (i + 1)
                        + " has no key in line " + header.line() + "; " + KEYS_FIRST
                        + ", and a value that holds the separator needs quotes");
            }
        }
    }

    private void warnIfOdd(Row row, String key, String value) {
        if (value.isEmpty()) {
            firstWarningOfKind.putIfAbsent("empty", location(row) + ": " + key + " is empty, and is passed on as such");
        } else if (FORMATTED_NUMBER.matcher(Raw.toText(value)).matches()) {
            firstWarningOfKind.putIfAbsent(
                    "number",
                    location(row) + ": " + key + " is `" + value
                            + "`, and is passed on as typed; if it is a number, few"
                            + " programs will read it, so save the table with plain ones such as -1234.5");
        }
    }

    private List<String> keyedCells(Row row) {
        return IntStream.of(columns).mapToObj(row.cells()::get).toList();
    }

    private String location(Row row) {
        return name + ":" + row.line();
    }
}
