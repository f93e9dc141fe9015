package taskfarm.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import taskfarm.client.RunStatus;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.journal.Log;
import taskfarm.os.Shell;
import taskfarm.os.UserError;
import taskfarm.state.JobRecord;

/** The table of {@code results}: a row for each job, made only when it is written. */
public final class Results {
    /** Scripts read these by position, so they never change. */
    private static final List<String> DEFAULT_COLUMNS = List.of(
            "line",
            "directory",
            "file",
            "args",
            "state",
            "exit",
            "signal",
            "attempts",
            "host",
            "build",
            "seed",
            "seconds",
            "cpu_seconds",
            "max_rss_kb",
            "reason");

    private static final String VALUE = "value";

    private final RunStatus status;
    private final Map<String, Function<JobRecord, Cell>> columns = new LinkedHashMap<>();
    private final Set<String> groups = new LinkedHashSet<>();

    public Results(RunStatus status) {
        this.status = status;
        Event.Began began = status.state().began();
        columns.put("line", job -> Cell.number(job.job().line()));
        columns.put("directory", job -> Cell.text(job.job().directory()));
        columns.put("file", job -> Cell.text(job.job().file()));
        columns.put("args", job -> Cell.text(arguments(job.job(), began)));
        columns.put("state", job -> Cell.text(job.state().word()));
        columns.put("exit", ofOutcome(outcome -> Cell.number(outcome.exit())));
        columns.put("signal", ofOutcome(outcome -> Cell.number(outcome.signal())));
        columns.put("attempts", job -> Cell.number(job.attempts()));
        columns.put("host", job -> Cell.stated(job.hosts()));
        columns.put("build", job -> Cell.stated(job.build()));
        columns.put(
                "seed",
                job -> began == null
                        ? Cell.UNKNOWN
                        : Cell.number(began.template().seed(job.job().serial())));
        columns.put("seconds", job -> Cell.seconds(RunTiming.timeOf(job, status.now())));
        columns.put("cpu_seconds", ofOutcome(outcome -> Cell.seconds(outcome.cpu())));
        columns.put("max_rss_kb", ofOutcome(outcome -> Cell.number(outcome.maxRssKb())));
        Waits waits = new Waits(status.state());
        columns.put("reason", job -> Cell.stated(waits.orReasonOf(job)));
        columns.put("serial", job -> Cell.number(job.job().serial()));
        columns.put("name", job -> Cell.stated(job.job().needs().name()));
        columns.put(
                "log", job -> Cell.text(status.logs().stdout(job).map(Log::file).orElse(null)));
        columns.put("started", job -> Cell.text(Objects.toString(job.started(), null)));
        columns.put("cores", job -> Cell.number(job.allCores()));
        columns.put("stderr", job -> Cell.stated(status.logs().keptStderr(job)));
        columns.put("warning", this::warning);
    }

    /** Adds a column for each named group, and makes {@code value} this search's. */
    public void extract(LogSearch search, Consumer<String> warnings) {
        Extraction extraction = new Extraction(search);
        columns.put(VALUE, job -> extraction.of(job, LogSearch.Match::value));
        for (String name : search.groupNames()) {
            if (!columns.containsKey(name) || groups.contains(name)) {
                groups.add(name);
                columns.put(
                        name, job -> extraction.of(job, match -> match.named().get(name)));
            } else if (!name.equals(VALUE)) {
                warnings.accept(
                        "--extract: `" + name + "` is a column already, so that group gets none; give it another name");
            }
        }
    }

    /** The columns that a format has unless the user names others. */
    public List<String> defaultColumns(Format format) {
        if (format == Format.JSON) {
            return List.copyOf(columns.keySet());
        }
        List<String> names = new ArrayList<>(DEFAULT_COLUMNS);
        if (columns.containsKey(VALUE)) {
            names.add(VALUE);
        }
        names.addAll(format == Format.TABLE ? groups : Set.of());
        return names;
    }

    public Table table(List<JobRecord> jobs, List<String> names) {
        List<Function<JobRecord, Cell>> shown =
                names.stream().map(name -> column("--columns", name)).toList();
        return new Table(names, () -> jobs.stream().map(job -> row(job, shown)).iterator());
    }

    /**
     * The jobs in the order of a column, or with a {@code -} before its name in the reverse. Numbers go by their value
     * and come before text, unknown values come last either way, and equal ones keep their order.
     */
    public List<JobRecord> sorted(List<JobRecord> jobs, String order) {
        boolean descending = order.startsWith("-");
        Function<JobRecord, Cell> column = column("--sort", order.substring(descending ? 1 : 0));
        Comparator<SortKey> byValue =
                Comparator.comparingDouble(SortKey::number).thenComparing(SortKey::text);
        return jobs.stream()
                .map(job -> SortKey.of(job, column.apply(job)))
                .sorted(Comparator.comparingInt(SortKey::kind).thenComparing(descending ? byValue.reversed() : byValue))
                .map(SortKey::job)
                .toList();
    }

    /**
     * All columns of one row. Those that are given are not worked out, which for the reason of a waiting job spares
     * building the dependency graph. Without a job the others are unknown.
     */
    Map<String, Cell> cells(@Nullable JobRecord job, Map<String, Cell> given) {
        Map<String, Cell> cells = new LinkedHashMap<>();
        columns.forEach((name, column) -> cells.put(
                name,
                job == null || given.containsKey(name) ? given.getOrDefault(name, Cell.UNKNOWN) : column.apply(job)));
        return cells;
    }

    private Function<JobRecord, Cell> column(String option, String name) {
        Function<JobRecord, Cell> column = columns.getOrDefault(name, columns.get(name.toLowerCase(Locale.ROOT)));
        if (column == null) {
            throw new UserError(option + ": there is no column `" + name + "`; choose from "
                    + String.join(", ", columns.keySet()) + ", or make one with --extract '(?<name>...)'");
        }
        return column;
    }

    private Cell warning(JobRecord job) {
        Outcome outcome = job.outcome();
        return Cell.stated(outcome == null ? RunTiming.overdue(job, status.state(), status.now()) : outcome.warning());
    }

    private static List<Cell> row(JobRecord job, List<Function<JobRecord, Cell>> shown) {
        List<Cell> row = new ArrayList<>(shown.size());
        for (Function<JobRecord, Cell> column : shown) {
            row.add(column.apply(job));
        }
        return row;
    }

    private static String arguments(Job job, Event.@Nullable Began began) {
        boolean command = began == null ? job.isCommand() : began.template().mode() == CommandTemplate.Mode.COMMANDS;
        return command ? String.join(" ", job.arguments()) : Shell.join(job.arguments());
    }

    private static Function<JobRecord, Cell> ofOutcome(Function<Outcome, Cell> cell) {
        return job -> {
            Outcome outcome = job.outcome();
            return outcome == null ? Cell.UNKNOWN : cell.apply(outcome);
        };
    }

    /** @param kind 0 for a number, 1 for text and 2 for an unknown value */
    private record SortKey(JobRecord job, int kind, double number, String text) {
        /** Fortran writes its exponents with a D. */
        private static final Pattern NUMBER =
                Pattern.compile("\\s*[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eEdD][-+]?\\d++)?\\s*");

        static SortKey of(JobRecord job, Cell cell) {
            String text = cell.content();
            if (NUMBER.matcher(text).matches()) {
                return new SortKey(
                        job, 0, Double.parseDouble(text.replace('d', 'e').replace('D', 'e')), "");
            }
            return new SortKey(job, cell.kind() == Cell.Kind.UNKNOWN ? 2 : 1, 0, text);
        }
    }

    /** One {@code --extract}. It searches a job's log once for all the columns of a row. */
    private final class Extraction {
        private final LogSearch search;
        private @Nullable JobRecord searched;
        private LogSearch.@Nullable Match match;

        Extraction(LogSearch search) {
            this.search = search;
        }

        Cell of(JobRecord job, Function<LogSearch.Match, @Nullable String> part) {
            if (!job.equals(searched)) {
                searched = job;
                match = search.find(job, status.logs());
            }
            return match == null ? Cell.UNKNOWN : Cell.text(part.apply(match));
        }
    }
}
