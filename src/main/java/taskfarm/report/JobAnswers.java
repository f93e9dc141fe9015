package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.BufferedOutputStream;
import java.io.Flushable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.client.JobLogs;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.State;
import taskfarm.journal.Log;
import taskfarm.os.FarmError;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** The lines of {@code add --stream}: a JSON object for each job, with the keys of {@code results}, its index and its output. */
public final class JobAnswers implements Flushable {
    private final OutputStream out;
    private final Consumer<String> warnings;

    public JobAnswers(OutputStream out, Consumer<String> warnings) {
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.warnings = warnings;
    }

    /** For a job with a result. */
    public void answer(int index, JobRecord job, RunStatus status) throws IOException {
        JobLogs logs = status.logs();
        write(
                index,
                new Results(status).cells(job, Map.of()),
                logs.stdout(job).filter(log -> logs.isWritten(job, log)).orElse(null),
                logs.stderr(job).filter(log -> logs.isWritten(job, log)).orElse(null));
    }

    /** For a line that no run will take. */
    public void refuse(int index, String reason) throws IOException {
        write(index, cells(State.NOT_STARTED, reason), null, null);
    }

    /** For a job that the run has ended without; {@code job} is null where it never listed it. */
    public void leave(int index, int line, @Nullable JobRecord job, RunStatus status) throws IOException {
        String reason = "no run is live (" + StatusText.oneLine(status) + ")";
        Map<String, Cell> cells = job == null
                ? cells(State.PENDING, reason)
                : new Results(status).cells(job, Map.of("reason", Cell.text(reason)));
        cells.put("line", Cell.number(line));
        write(index, cells, null, null);
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }

    private static Map<String, Cell> cells(State state, String reason) {
        return new Results(new RunStatus(new RunState(), Phase.ENDED, Instant.EPOCH))
                .cells(
                        null,
                        Map.of(
                                "state",
                                Cell.text(state.word()),
                                "attempts",
                                Cell.number(0),
                                "reason",
                                Cell.text(reason)));
    }

    private void write(int index, Map<String, Cell> cells, @Nullable Log stdout, @Nullable Log stderr)
            throws IOException {
        try (JsonGenerator json = Json.oneLine(out).disable(JsonGenerator.Feature.FLUSH_PASSED_TO_STREAM)) {
            json.writeStartObject();
            json.writeNumberField("index", index);
            for (Map.Entry<String, Cell> cell : cells.entrySet()) {
                if (stderr != null && cell.getKey().equals("stderr")) {
                    write(json, "stderr", stderr);
                } else {
                    Json.field(json, cell.getKey(), cell.getValue());
                }
            }
            write(json, "stdout", stdout);
            json.writeEndObject();
            json.writeRaw('\n');
        }
    }

    /** A log is read through first, as null must stand for one that is damaged further on. It is never held in memory. */
    private void write(JsonGenerator json, String key, @Nullable Log log) throws IOException {
        json.writeFieldName(key);
        if (log == null || !isReadable(log)) {
            json.writeNull();
            return;
        }
        try (Reader text = new InputStreamReader(log.stream(), UTF_8)) {
            json.writeString(text, -1);
        }
    }

    private boolean isReadable(Log log) {
        try (InputStream in = log.stream()) {
            in.transferTo(OutputStream.nullOutputStream());
            return true;
        } catch (IOException e) {
            warnings.accept(log.file() + ": a job's output can't be read (" + FarmError.reason(e) + ")");
            return false;
        }
    }
}
