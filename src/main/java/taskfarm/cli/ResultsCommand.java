package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.job.Selection;
import taskfarm.joblist.JobFilter;
import taskfarm.joblist.SubmittedList;
import taskfarm.report.Format;
import taskfarm.report.LogSearch;
import taskfarm.report.Results;
import taskfarm.report.StatusText;
import taskfarm.report.Table;
import taskfarm.state.JobRecord;

/** {@code scheduler results}. */
@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Print a row for each job, in job-file order.")
final class ResultsCommand implements Callable<Integer> {
    @Mixin
    RunLocation location = new RunLocation();

    @Mixin
    SelectionOptions only = new SelectionOptions();

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), tsv, csv or json.")
    Format format = Format.TABLE;

    @Option(names = "--columns", paramLabel = "A,B,C", description = "These columns, such as line,state,seconds,log.")
    @Nullable
    String columns;

    @Option(
            names = "--sort",
            paramLabel = "[-]COLUMN",
            parameterConsumer = AnyWord.class,
            description = "In the order of this column; with -, the largest first.")
    List<String> orders = new ArrayList<>();

    @Option(
            names = "--extract",
            paramLabel = "REGEX",
            description = "Add the first group, or else the whole, of the last match in each job's log, and a"
                    + " column for each group (?<name>...); repeatable.")
    List<String> extracts = new ArrayList<>();

    @Override
    public Integer call() {
        Selection selection = only.selection();
        List<LogSearch> searches = extracts.stream().map(LogSearch::of).toList();
        RunHandle run = location.allowingFolder().handle();
        run.awaitLaunch();
        RunStatus status = run.status();
        List<JobRecord> jobs;
        if (status.batch() != null
                && !status.phase().isOver()
                && run.ownJournal().isEmpty()) {
            Console.say(StatusText.oneLine(status));
            status = new RunStatus(SubmittedList.read(location.paths()), status.phase(), status.now());
            jobs = new JobFilter(selection, null).select(status.state());
        } else {
            status = run.ownJournal().isPresent() ? status : run.statusOfJournal();
            jobs = run.select(selection);
        }
        Results results = new Results(status);
        if (!searches.isEmpty()) {
            status.logs().warnings(location.jobFile).forEach(Console::warn);
            searches.forEach(search -> results.extract(search, Console::warn));
        }
        for (int i = orders.size() - 1; i >= 0; i--) {
            jobs = results.sorted(jobs, orders.get(i));
        }
        Table table = results.table(
                jobs,
                columns == null
                        ? results.defaultColumns(format)
                        : List.of(columns.strip().split("\\s*,\\s*", -1)));
        int printed = Answer.print(out -> table.write(format, out));
        searches.stream()
                .flatMap(search -> search.warning().stream())
                .distinct()
                .forEach(Console::warn);
        return printed;
    }
}
