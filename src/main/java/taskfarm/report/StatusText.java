package taskfarm.report;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.client.BatchNews;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Event;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** A run's status as the lines that {@code status} prints. */
public final class StatusText {
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss z", Locale.ROOT);
    private static final int MOST_ROWS = 16;
    private static final int MOST_RUNNING = 5;
    private static final int GAUGE_WIDTH = 60;

    private final RunStatus status;
    private final RunState state;
    private final Phase phase;
    private final @Nullable BatchNews batch;

    StatusText(RunStatus status) {
        this.status = status;
        this.state = status.state();
        this.phase = status.phase();
        this.batch = status.batch();
    }

    /** Raw lines that are safe to show. */
    public static List<String> lines(RunStatus status) {
        return new StatusText(status).lines();
    }

    public static String oneLine(RunStatus status) {
        return status.phase() == Phase.LIVE
                ? Progress.line(status.state(), status.now())
                : new StatusText(status).headline();
    }

    private List<String> lines() {
        if (batch != null && state.began() == null) {
            return List.of(headline(), Units.count(batch.unlistedJobs(), "job") + " to run");
        }
        List<String> lines = new ArrayList<>(List.of(headline(), Phrases.counts(state), Phrases.selectedCounts(state)));
        if (phase.hasMaster()) {
            lines.add(Progress.gauge(state, GAUGE_WIDTH));
            lines.add(Progress.line(state, status.now()));
            lines.add(Phrases.largest(state));
        } else {
            lines.addAll(ClosingSummary.measures(state, status.until()));
        }
        lines.addAll(new CostText(state, status.until()).lines(phase == Phase.ENDED));
        lines.add(ClosingSummary.earlierSuccesses(state));
        lines.removeIf(String::isEmpty);
        section(lines, RunTables.lines(RunTables.names(state), MOST_ROWS, "more name"));
        section(lines, oldestRunning());
        section(lines, waits());
        section(lines, RunTables.lines(RunTables.hosts(state), MOST_ROWS, "more host"));
        section(lines, RunTables.lines(RunTables.builds(state), MOST_ROWS, "more build"));
        section(lines, FailureText.lines(state));
        section(lines, ClosingSummary.badHostsAndNotes(state));
        section(lines, batch != null && phase.isOver() ? List.of(Printable.line(batch.text())) : List.of());
        section(lines, phase.isOver() ? ClosingSummary.resume(state) : List.of());
        return lines;
    }

    String headline() {
        if (batch != null && (!(phase.hasMaster() || phase.isOver()) || state.began() == null)) {
            return Printable.line(batch.text());
        }
        Event.Began began = state.began();
        Event.Finished finished = state.finished();
        String where =
                began == null ? "" : " on " + Printable.line(state.masterHost()) + batchJob(state.masterBatchJob());
        return switch (phase) {
            case QUEUED, STARTING, ENDING -> "Queued";
            case SUSPENDED -> "Suspended" + where + "; its jobs go on when the batch system resumes it";
            case LIVE -> "Running" + where + (began == null ? "" : " since " + date(began.time()));
            case ENDED ->
                "Ended" + (finished == null ? "" : " with exit status " + finished.status()) + " at "
                        + date(status.until());
            case DEAD ->
                "Not running: the master" + where + " died"
                        + (state.totals().lastEvent() == null ? "" : "; its last record is of " + date(status.until()));
        };
    }

    private List<String> oldestRunning() {
        List<String> lines = new ArrayList<>();
        for (JobRecord job : RunTiming.oldestRunning(state, MOST_RUNNING)) {
            String remark = job.isBeingCancelled() ? "being cancelled" : RunTiming.overdue(job, state, status.now());
            lines.add("  " + Phrases.job(job.job()) + " on " + Printable.line(job.hosts()) + " for "
                    + Units.duration(Objects.requireNonNull(RunTiming.timeOf(job, status.now())))
                    + (remark.isEmpty() ? "" : "  <- " + remark));
        }
        if (!lines.isEmpty()) {
            lines.add(0, "Running longest:");
        }
        return lines;
    }

    List<String> waits() {
        List<String> lines = new ArrayList<>();
        for (Event.Wait wait : new Waits(state).all()) {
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

    private static String batchJob(String id) {
        return id.isEmpty() ? "" : " (batch job " + Printable.line(id) + ")";
    }

    private static void section(List<String> lines, List<String> section) {
        if (!section.isEmpty()) {
            lines.add("");
            lines.addAll(section);
        }
    }
}
