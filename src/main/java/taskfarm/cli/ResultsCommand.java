package taskfarm.cli;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.RunView;
import taskfarm.report.Format;
import taskfarm.report.LogSearch;
import taskfarm.report.LogValues;
import taskfarm.report.Results;
import taskfarm.report.Table;

/** {@code scheduler results}. */
@Command(mixinStandardHelpOptions = true, description = "Print a row for each job, in job-file order.")
final class ResultsCommand implements Callable<Integer> {
    @Mixin
    RunLocation location = new RunLocation();

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), tsv, csv or json.")
    Format format = Format.TABLE;

    @Option(names = "--failed", description = "Only jobs that failed, timed out, ran out of memory or didn't start.")
    boolean failed;

    @Option(
            names = "--extract",
            paramLabel = "REGEX",
            description = "Add a column with the first group, or else the whole, of the last match in each job's log.")
    @Nullable
    String extract;

    @Override
    public Integer call() {
        Table table = extract == null
                ? Results.table(location.handle().journal().state(), failed, null)
                : withValues(extract);
        return Answer.print(out -> table.write(format, out));
    }

    private Table withValues(String regex) {
        LogValues values = new LogValues(LogSearch.of(regex));
        RunView view = location.handle(values).journal();
        view.sharedLogWarnings(location.jobFile).forEach(Console::warn);
        return Results.table(view.state(), failed, job -> values.of(job, view.logOf(job.job())));
    }
}
