package taskfarm.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Shell;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** The table of {@code results}: a row for each job, made only when it is written. */
public final class Results {
    private static final List<String> COLUMNS = List.of(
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

    private Results() {}

    /**
     * The listed jobs, in job-file order.
     *
     * @param onlyFailed keeps the jobs that failed, timed out, ran out of memory or were not started
     * @param value fills a last column, {@code value}; null for no such column
     */
    public static Table table(RunState state, boolean onlyFailed, @Nullable Function<JobRecord, Cell> value) {
        List<JobRecord> jobs = state.inFileOrder();
        if (onlyFailed) {
            jobs.removeIf(job -> !job.state().isFailure() && job.state() != State.NOT_STARTED);
        }
        List<String> columns = new ArrayList<>(COLUMNS);
        if (value != null) {
            columns.add("value");
        }
        Event.Began began = state.began();
        CommandTemplate template = began == null ? null : began.template();
        return new Table(
                columns,
                () -> jobs.stream().map(job -> row(job, template, value)).iterator());
    }

    private static List<Cell> row(
            JobRecord record, @Nullable CommandTemplate template, @Nullable Function<JobRecord, Cell> value) {
        Job job = record.job();
        Outcome outcome = record.outcome();
        boolean command = template != null && template.mode() == CommandTemplate.Mode.COMMANDS;
        List<Cell> row = new ArrayList<>(COLUMNS.size() + 1);
        row.add(Cell.number(job.line()));
        row.add(Cell.text(job.directory()));
        row.add(Cell.text(job.file()));
        row.add(Cell.text(command ? String.join(" ", job.arguments()) : Shell.join(job.arguments())));
        row.add(Cell.text(record.state().word()));
        row.add(Cell.number(outcome == null ? null : outcome.exit()));
        row.add(Cell.number(outcome == null ? null : outcome.signal()));
        row.add(Cell.number(record.attempts()));
        row.add(Cell.stated(record.host()));
        row.add(Cell.stated(record.build()));
        row.add(template == null ? Cell.UNKNOWN : Cell.number(template.seed(job.serial())));
        row.add(Cell.seconds(outcome == null ? null : outcome.wall()));
        row.add(Cell.seconds(outcome == null ? null : outcome.cpu()));
        row.add(Cell.number(outcome == null ? null : outcome.maxRssKb()));
        row.add(outcome == null ? Cell.UNKNOWN : Cell.stated(outcome.reason()));
        if (value != null) {
            row.add(value.apply(record));
        }
        return row;
    }
}
