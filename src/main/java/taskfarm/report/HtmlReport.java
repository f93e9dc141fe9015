package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.samskivert.mustache.Mustache;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Event;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.os.Raw;
import taskfarm.state.Cost;
import taskfarm.state.FailureGroup;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Renders one generation of a run as a self-contained HTML page. Each part has a size limit, and says what it left out.
 * The Mustache templates read this package's records by reflection, so a component and its tag must be renamed
 * together.
 */
public final class HtmlReport {
    private static final int MOST_ROWS = 300;
    private static final int MOST_RANGES_OF_LINES = 25_000;
    private static final int MOST_REMARKS = 40;
    private static final int WIDEST_CELL = 80;
    private static final int WIDEST_REMARK = 500;
    private static final int LONGEST_COMMAND = 2000;

    private HtmlReport() {}

    /** The jobs in one state. */
    record Share(String state, String count, int weight) {}

    /** A figure at the top of the page. */
    record Figure(String value, String label) {}

    /** A part of what the run has cost. */
    record CostPart(String style, String label, String amount, long percent) {}

    /** A table of hosts or builds. */
    record Grid(String title, List<Entry> header, List<Line> lines, String omission) {}

    /** A row of a grid. */
    record Line(List<Entry> entries) {}

    /** A cell of a grid. */
    record Entry(String text, boolean numeric) {}

    /** A group of failures. */
    record Failure(
            String count,
            String state,
            String lines,
            String reason,
            String sample,
            String stderr,
            String stdout,
            String command) {}

    /**
     * The page, as Unicode text.
     *
     * @param name the job file's, raw
     * @param history has been given the same events as the status's state
     */
    public static String render(String name, RunStatus status, History history) throws IOException {
        RunState state = status.state();
        List<JobRecord> jobs = state.inFileOrder();
        history.close(status.phase().hasMaster(), status.now());
        TimeAxis axis = TimeAxis.of(history);
        Utilisation utilisation = Utilisation.of(history, axis);
        List<FailureGroup> groups = state.failures();
        CostText cost = new CostText(state, status.until());
        Map<String, Object> page = new HashMap<>();
        page.put("name", HtmlFormat.text(name, WIDEST_CELL));
        page.put("headline", HtmlFormat.text(new StatusText(status).headline(), WIDEST_REMARK));
        page.put("written", StatusText.date(status.now()));
        page.put("figures", figures(jobs.size(), history, utilisation, cost, status.phase()));
        page.put("cost", costParts(cost));
        page.put("anyCost", cost.cost().held() > 0);
        page.put("advice", status.phase() == Phase.ENDED ? cost.advice() : "");
        page.put("resume", status.phase().isOver() ? resumeCommand(state) : "");
        page.put("shares", shares(state));
        page.put("remarks", remarks(status));
        page.put("axis", axis);
        page.put("timeline", Timeline.of(history, state, axis));
        page.put("utilisation", utilisation);
        page.put("histograms", List.of(Histogram.ofTime(jobs), Histogram.ofMemory(jobs)));
        page.put("failures", failures(groups, state));
        page.put("anyFailure", !groups.isEmpty());

        page.put("grids", grids(state));
        page.put("jobs", JobListSection.of(jobs, status));
        return Mustache.compiler()
                .emptyStringIsFalse(true)
                .zeroIsFalse(true)
                .withLoader(part -> new StringReader(resource(part)))
                .compile(resource("page.html"))
                .execute(page);
    }

    private static List<Figure> figures(
            int jobs, History history, Utilisation utilisation, CostText cost, Phase phase) {
        // Nothing says for how long a dead master's last jobs ran.
        boolean died = phase == Phase.DEAD;
        String least = died ? " or more" : "";
        return List.of(
                new Figure(HtmlFormat.count(jobs), jobs == 1 ? "job" : "jobs"),
                new Figure(HtmlFormat.duration(history.end()), "elapsed" + least),
                new Figure(HtmlFormat.duration(history.jobMillis()), "job time" + least),
                new Figure(
                        died ? "unknown" : Phrases.decimal((double) history.jobMillis() / history.end()), "speed-up"),
                new Figure(died ? "unknown" : utilisation.percent() + "%", "utilisation"),
                new Figure(cost.amount(cost.cost().held()), cost.unit() + " held" + least),
                new Figure(cost.amount(cost.cost().used()), cost.unit() + " used" + least));
    }

    private static List<CostPart> costParts(CostText text) {
        Cost cost = text.cost();
        double needed = cost.held() - cost.allWasted();
        List<CostPart> parts = new ArrayList<>();
        parts.add(new CostPart("succeeded", "at work", text.amount(needed) + " " + text.unit(), text.percent(needed)));
        for (Cost.Waste waste : text.wastes()) {
            String style =
                    switch (waste) {
                        case FAILED -> "failed";
                        case STOPPED -> "interrupted";
                        case UNDERUSED -> "timeout";
                        default -> "pending";
                    };
            parts.add(new CostPart(
                    style, CostText.name(waste), text.amount(cost.of(waste)), text.percent(cost.of(waste))));
        }
        return parts;
    }

    private static String resumeCommand(RunState state) {
        Event.Began began = state.began();
        return began == null || state.count(State.SUCCEEDED) == state.jobs()
                ? ""
                : Raw.toText(Printable.command(began.resumeCommand()));
    }

    private static List<Share> shares(RunState state) {
        List<Share> shares = new ArrayList<>();
        for (State each : JobCounts.ORDER) {
            if (state.count(each) > 0) {
                shares.add(new Share(each.word(), HtmlFormat.count(state.count(each)), state.count(each)));
            }
        }
        return shares;
    }

    private static List<String> remarks(RunStatus status) {
        List<String> remarks = new ArrayList<>(ClosingSummary.badHostsAndNotes(status.state()));
        remarks.addAll(new StatusText(status).waits());
        if (status.phase() == Phase.DEAD) {
            remarks.add(
                    0,
                    "The master died without a last record. The figures and charts end at its latest one, and the jobs that it had running may have run for longer.");
        }
        return remarks.stream()
                .limit(MOST_REMARKS)
                .map(remark -> HtmlFormat.text(remark, WIDEST_REMARK))
                .toList();
    }

    private static List<Failure> failures(List<FailureGroup> groups, RunState state) {
        List<Ranges> lines = state.linesOf(groups);
        List<Failure> failures = new ArrayList<>();
        for (int i = 0; i < groups.size(); i++) {
            FailureText text = FailureText.of(groups.get(i), state);
            List<Ranges> parts = lines.get(i).inParts(MOST_RANGES_OF_LINES);
            failures.add(new Failure(
                    HtmlFormat.count(text.count()),
                    text.state().word(),
                    (parts.isEmpty() ? "" : parts.get(0))
                            + (parts.size() > 1 ? " and more, which `scheduler results --failed` lists" : ""),
                    Raw.toText(text.reason()),
                    HtmlFormat.text(text.sample(), WIDEST_REMARK),
                    Raw.toText(String.join("\n", text.stderr())),
                    Raw.toText(String.join("\n", text.stdout())),
                    // Half a command must not be pasted.
                    text.command().length() > LONGEST_COMMAND ? "" : Raw.toText(text.command())));
        }
        return failures;
    }

    private static List<Grid> grids(RunState state) {
        List<Grid> grids = new ArrayList<>();
        add(grids, "Names", RunTables.names(state));
        add(grids, "Hosts", RunTables.hostsForReport(state));
        add(grids, "Builds", RunTables.builds(state));
        return grids;
    }

    private static void add(List<Grid> grids, String title, Table table) {
        List<List<Cell>> rows = RunTables.rows(table);
        if (rows.isEmpty()) {
            return;
        }
        List<Line> lines = rows.stream()
                .limit(MOST_ROWS)
                .map(row -> new Line(row.stream().map(HtmlReport::entry).toList()))
                .toList();
        List<Entry> header = new ArrayList<>();
        for (Entry first : lines.get(0).entries()) {
            header.add(new Entry(table.columns().get(header.size()).replace('_', ' '), first.numeric()));
        }
        String omission = "This table holds the first " + MOST_ROWS + " of " + HtmlFormat.count(rows.size()) + " rows.";
        grids.add(new Grid(title, header, lines, rows.size() > MOST_ROWS ? omission : ""));
    }

    private static Entry entry(Cell cell) {
        return new Entry(HtmlFormat.text(cell.content(), WIDEST_CELL), cell.kind() == Cell.Kind.NUMBER);
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
