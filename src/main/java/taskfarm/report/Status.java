package taskfarm.report;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Units;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RunState;

/** A run at one moment, as {@code status} tells it. The state of a run that is over holds no running job. */
public record Status(
        RunState state, Phase phase, Instant now, @Nullable BatchNews batch) {
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss z", Locale.ROOT);
    private static final int MOST_ROWS = 16;
    private static final int GAUGE_WIDTH = 60;

    public Status(RunState state, Phase phase, Instant now) {
        this(state, phase, now, null);
    }

    /** Raw lines that are safe to show. */
    public List<String> lines() {
        if (batch != null && state.began() == null) {
            return List.of(headline(), Units.count(batch.unlistedJobs(), "job") + " to run");
        }
        List<String> lines = new ArrayList<>(List.of(headline(), Phrases.counts(state)));
        if (live()) {
            lines.add(Progress.gauge(state, GAUGE_WIDTH));
            lines.add(Progress.line(state, now));
            lines.add(Phrases.largest(state));
        } else {
            lines.addAll(ClosingSummary.measures(state, until()));
        }
        lines.add(ClosingSummary.earlierSuccesses(state));
        lines.removeIf(String::isEmpty);
        section(lines, waits());
        section(lines, RunTables.lines(RunTables.hosts(state), MOST_ROWS, "more host"));
        section(lines, RunTables.lines(RunTables.builds(state), MOST_ROWS, "more build"));
        section(lines, FailureText.lines(state));
        section(lines, ClosingSummary.badHostsAndNotes(state));
        section(lines, batch != null && phase.isOver() ? List.of(Printable.line(batch.text())) : List.of());
        section(lines, phase.isOver() ? ClosingSummary.resume(state) : List.of());
        return lines;
    }

    public String oneLine() {
        return live() ? Progress.line(state, now) : headline();
    }

    /** One object on one line. */
    public void writeJson(OutputStream out) throws IOException {
        StatusJson.write(this, out);
    }

    boolean live() {
        return phase == Phase.RUNNING;
    }

    /** Now, or the time of the last record of a run that isn't live. */
    Instant until() {
        Instant last = state.totals().lastEvent();
        return live() || last == null ? now : last;
    }

    @Nullable
    Duration timeLeft() {
        return live() ? Pace.timeLeft(state) : null;
    }

    String headline() {
        if (batch != null && (phase == Phase.QUEUED || state.began() == null)) {
            return Printable.line(batch.text());
        }
        Event.Began began = state.began();
        Event.Finished finished = state.finished();
        String where = began == null ? "" : " on " + Printable.line(began.host()) + batchJob(began);
        return switch (phase) {
            case QUEUED -> "Queued";
            case RUNNING -> "Running" + where + (began == null ? "" : " since " + date(began.time()));
            case ENDED ->
                "Ended" + (finished == null ? "" : " with exit status " + finished.status()) + " at " + date(until());
            case DIED ->
                "Not running: the master" + where + " died"
                        + (state.totals().lastEvent() == null ? "" : "; its last record is of " + date(until()));
        };
    }

    List<String> waits() {
        List<String> lines = new ArrayList<>();
        for (Event.Wait wait : state.waits()) {
            JobRecord first = state.find(wait.firstSerial());
            lines.add(Units.count(wait.jobs(), "job") + " waiting"
                    + (first == null ? "" : (wait.jobs() == 1 ? ", " : ", from ") + Phrases.job(first.job()))
                    + ": " + Printable.line(wait.reason()));
        }
        return lines;
    }

    static String date(Instant time) {
        return DATE.format(time.atZone(ZoneId.systemDefault()));
    }

    private static String batchJob(Event.Began began) {
        return began.batchJob().isEmpty() ? "" : " (batch job " + Printable.line(began.batchJob()) + ")";
    }

    private static void section(List<String> lines, List<String> section) {
        if (!section.isEmpty()) {
            lines.add("");
            lines.addAll(section);
        }
    }
}
