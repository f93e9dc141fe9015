package taskfarm.report;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import taskfarm.client.BatchNews;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.os.Raw;
import taskfarm.state.Cost;
import taskfarm.state.FailureGroup;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Totals;

/** {@code status --json}. Scripts depend on these keys. */
public final class StatusJson {
    private static final List<String> GROUP_KEYS = List.of("jobs", "first_line", "reason");
    private static final List<String> FAILURE_KEYS =
            List.of("jobs", "state", "reason", "line", "stderr", "stdout", "command");

    private static final int MOST_RUNNING = 10;

    private final RunStatus status;
    private final RunState state;
    private final JsonGenerator json;

    private StatusJson(RunStatus status, JsonGenerator json) {
        this.status = status;
        this.state = status.state();
        this.json = json;
    }

    /** One object on one line. */
    public static void write(RunStatus status, OutputStream out) throws IOException {
        try (JsonGenerator json = Json.oneLine(out)) {
            StatusJson writer = new StatusJson(status, json);
            json.writeStartObject();
            writer.counts();
            writer.master();
            writer.measures();
            writer.lists();
            json.writeEndObject();
            json.writeRaw('\n');
        }
    }

    private void counts() throws IOException {
        JobCounts counts = JobCounts.of(state);
        int unlisted = status.batch() == null ? 0 : status.batch().unlistedJobs();
        json.writeNumberField("jobs", counts.jobs() + unlisted);
        json.writeNumberField("succeeded", counts.succeeded());
        json.writeNumberField("failed", counts.failed());
        json.writeNumberField("running", counts.running());
        json.writeNumberField("pending", counts.pending() + unlisted);
        json.writeBooleanField("live", status.phase().hasMaster());
        json.writeBooleanField("drained", state.isDrained());
        json.writeObjectFieldStart("states");
        for (State each : JobCounts.ORDER) {
            // Scripts from before there was such a state meet it only where it was used.
            if (each != State.CANCELLED || state.count(each) > 0) {
                json.writeNumberField(each.word(), state.count(each) + (each == State.PENDING ? unlisted : 0));
            }
        }
        json.writeEndObject();
    }

    private void master() throws IOException {
        Event.Began began = state.began();
        Event.Finished finished = status.phase().isOver() ? state.finished() : null;
        field("phase", Cell.text(word(status.phase())));
        BatchNews batch = status.batch();
        Integer exit = finished == null ? null : finished.status();
        exit = batch == null ? exit : batch.status();
        field("exit_status", exit == null ? Cell.UNKNOWN : Cell.number(exit));
        field("began", began == null ? Cell.UNKNOWN : Cell.text(began.time().toString()));
        field("master_host", began == null ? Cell.UNKNOWN : Cell.stated(state.masterHost()));
        field("batch_job", Cell.stated(batch == null || batch.id().isEmpty() ? state.masterBatchJob() : batch.id()));
        field("batch_note", batch == null ? Cell.UNKNOWN : Cell.text(batch.text()));
        field("resume_command", began == null ? Cell.UNKNOWN : Cell.stated(began.resumeCommand()));
    }

    private static String word(Phase phase) {
        return switch (phase) {
            case QUEUED, STARTING, ENDING -> "queued";
            case LIVE -> "running";
            case SUSPENDED -> "suspended";
            case ENDED -> "ended";
            case DEAD -> "died";
        };
    }

    private void measures() throws IOException {
        Totals totals = state.totals();
        BigDecimal rate = new BigDecimal(totals.rate(), new MathContext(4));
        field("elapsed_seconds", Cell.seconds(state.began() == null ? null : RunTiming.elapsed(state, status.until())));
        field("job_seconds", Cell.seconds(totals.wall()));
        field("jobs_per_second", Cell.number(status.phase().hasMaster() && totals.rate() > 0 ? rate : null));
        field(
                "seconds_left",
                Cell.seconds(status.phase() == Phase.LIVE ? RunTiming.timeLeft(state, status.now()) : null));
        field("longest_seconds", Cell.seconds(totals.longestSerial() == 0 ? null : totals.longestWall()));
        field("largest_rss_kb", totals.largestSerial() == 0 ? Cell.UNKNOWN : Cell.number(totals.largestRssKb()));
        Cost cost = state.cost(status.until());
        field("core_seconds_held", coreSeconds(cost.held()));
        field("core_seconds_used", coreSeconds(cost.used()));
        json.writeObjectFieldStart("core_seconds_wasted");
        for (Cost.Waste waste : Cost.Waste.values()) {
            field(waste.name().toLowerCase(Locale.ROOT), coreSeconds(cost.of(waste)));
        }
        json.writeEndObject();
    }

    private static Cell coreSeconds(double seconds) {
        return Cell.number(BigDecimal.valueOf(Math.round(seconds * 1000), 3));
    }

    private void lists() throws IOException {
        Results results = new Results(status);
        table(
                "oldest_running",
                results.table(RunTiming.oldestRunning(state, MOST_RUNNING), results.defaultColumns(Format.JSON)));
        json.writeObjectFieldStart("names");
        Table names = RunTables.names(state);
        for (List<Cell> row : names.rows()) {
            json.writeObjectFieldStart(Raw.toText(row.get(0).content()));
            for (int i = 1; i < row.size(); i++) {
                field(names.columns().get(i), row.get(i));
            }
            json.writeEndObject();
        }
        json.writeEndObject();
        table("hosts", RunTables.hosts(state));
        table("builds", RunTables.builds(state));
        table(
                "waits",
                new Table(
                        GROUP_KEYS,
                        new Waits(state).all().stream().map(this::row).toList()));
        table(
                "failures",
                new Table(FAILURE_KEYS, state.failures().stream().map(this::row).toList()));
        table(
                "warnings",
                new Table(
                        GROUP_KEYS,
                        WarningGroup.of(state).stream().map(this::row).toList()));
        json.writeArrayFieldStart("notes");
        for (Event.Noted note : state.notes()) {
            json.writeString(Raw.toText(note.text()));
        }
        json.writeEndArray();
    }

    private List<Cell> row(Event.Wait wait) {
        JobRecord first = state.find(wait.firstSerial());
        return List.of(
                Cell.number(wait.jobs()),
                first == null ? Cell.UNKNOWN : Cell.number(first.job().line()),
                Cell.text(wait.reason()));
    }

    private List<Cell> row(WarningGroup group) {
        return List.of(Cell.number(group.jobs()), Cell.number(group.first().line()), Cell.text(group.warning()));
    }

    private List<Cell> row(FailureGroup group) {
        return List.of(
                Cell.number(group.count()),
                Cell.text(group.cause().state().word()),
                Cell.text(group.reason()),
                Cell.number(group.job().line()),
                Cell.stated(group.outcome().stderrTail()),
                Cell.stated(group.outcome().stdoutTail()),
                Cell.stated(FailureText.of(group, state).command()));
    }

    private void field(String key, Cell cell) throws IOException {
        Json.field(json, key, cell);
    }

    private void table(String key, Table table) throws IOException {
        json.writeFieldName(key);
        table.writeJson(json);
    }
}
