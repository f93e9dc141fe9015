package taskfarm.report;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes a table in aligned columns. Widths are measured for one batch of rows at a time, so a column may widen far
 * down a long table.
 */
final class AlignedWriter {
    private static final int BATCH = 5000;
    /** A cell that is wider than this doesn't widen its column, and shifts only the rest of its own row. */
    private static final int WIDEST = 60;

    private final Appendable out;

    AlignedWriter(Appendable out) {
        this.out = out;
    }

    void write(Table table) throws IOException {
        Column[] columns = new Column[table.columns().size()];
        for (int i = 0; i < columns.length; i++) {
            columns[i] = new Column();
        }
        List<String[]> batch = new ArrayList<>();
        batch.add(measure(table.header(), columns));
        for (List<Cell> row : table.rows()) {
            batch.add(measure(row, columns));
            if (batch.size() == BATCH) {
                flush(batch, columns);
            }
        }
        flush(batch, columns);
    }

    private static String[] measure(List<Cell> row, Column[] columns) {
        String[] shown = new String[columns.length];
        for (int i = 0; i < shown.length; i++) {
            Cell cell = row.get(i);
            shown[i] = cell.content().isEmpty() ? "-" : Printable.line(cell.content());
            int width = Printable.width(shown[i]);
            columns[i].width = width > WIDEST ? columns[i].width : Math.max(columns[i].width, width);
            columns[i].numeric |= cell.kind() == Cell.Kind.NUMBER;
        }
        return shown;
    }

    private void flush(List<String[]> batch, Column[] columns) throws IOException {
        StringBuilder line = new StringBuilder();
        for (String[] row : batch) {
            line.setLength(0);
            for (int i = 0; i < row.length; i++) {
                String padding = " ".repeat(Math.max(0, columns[i].width - Printable.width(row[i])));
                boolean right = columns[i].numeric;
                line.append(right ? padding : row[i])
                        .append(right ? row[i] : padding)
                        .append("  ");
            }
            out.append(line.toString().stripTrailing()).append('\n');
        }
        batch.clear();
    }

    private static final class Column {
        int width;
        boolean numeric;
    }
}
