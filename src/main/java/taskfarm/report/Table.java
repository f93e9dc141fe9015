package taskfarm.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.List;
import taskfarm.os.Raw;

/**
 * Rows under named columns. The rows are taken one at a time, so they may be made as they are asked for.
 *
 * @param columns raw names
 */
public record Table(List<String> columns, Iterable<List<Cell>> rows) {

    /** Writes the table and flushes {@code out}, which stays open. */
    public void write(Format format, OutputStream out) throws IOException {
        Writer raw = new BufferedWriter(new OutputStreamWriter(out, ISO_8859_1), 1 << 16);
        switch (format) {
            case TABLE -> new AlignedWriter(raw).write(this);
            case TSV -> SpreadsheetWriter.tsv(this, raw);
            case CSV -> SpreadsheetWriter.csv(this, raw);
            case JSON -> writeJson(out);
        }
        raw.flush();
    }

    List<Cell> header() {
        return columns.stream().map(Cell::text).toList();
    }

    /** The rows as an array of objects. */
    void writeJson(JsonGenerator json) throws IOException {
        List<String> keys = columns.stream().map(Raw::toText).toList();
        json.writeStartArray();
        for (List<Cell> row : rows) {
            json.writeStartObject();
            for (int i = 0; i < keys.size(); i++) {
                Json.field(json, keys.get(i), row.get(i));
            }
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private void writeJson(OutputStream out) throws IOException {
        try (JsonGenerator json = Json.rowsOnLines(out)) {
            writeJson(json);
            json.writeRaw('\n');
        }
    }
}
