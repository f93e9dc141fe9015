package taskfarm.cli;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.Option;
import taskfarm.input.Grid;
import taskfarm.input.InputFile;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;
import taskfarm.report.Format;
import taskfarm.report.LogSearch;
import taskfarm.workflow.map.MapPlan;
import taskfarm.workflow.map.MapResults;

/** {@code scheduler map}. */
@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        modelTransformer = MapCommand.WithoutJobFile.class,
        customSynopsis = "scheduler map NAME EXECUTABLE (--over KEY=VALUES... | --table FILE) [options] [-- ARG...]",
        description = "Run a job for each combination of parameters, and print a table of their values.")
final class MapCommand extends JobsCommand {
    @Option(
            names = "--over",
            paramLabel = "KEY=VALUES",
            description = "Values for {KEY}, such as T=280,300 or n=1..5; repeatable, and the last varies fastest.")
    List<String> over = new ArrayList<>();

    @Option(names = "--table", paramLabel = "FILE", description = "CSV: a row of keys, then one for each combination.")
    @Nullable
    String table;

    @Option(names = "--template", paramLabel = "DIR", description = "Copied for each job, with {KEY} filled in.")
    @Nullable
    String template;

    @Option(
            names = "--here",
            description = "Run the jobs in this directory, with none of their own; implies --pack-logs.")
    boolean here;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), tsv, csv or json.")
    Format format = Format.TABLE;

    @Option(
            names = "--extract",
            paramLabel = "REGEX",
            description = "The value is the first group, or else the whole, of the last match in a job's stdout"
                    + " (default: its last line).")
    @Nullable
    String extract;

    @Mixin
    RemoteOptions remote = new RemoteOptions();

    @Mixin
    SubmitOptions typed = new SubmitOptions();

    /** A map takes a run's options, but writes the job file itself, and its jobs have no FILE. */
    static final class WithoutJobFile implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec map) {
            for (String option : List.of("--stdin", "--shell", "--commands", "--stay", "--run-dir")) {
                if (map.findOption(option) != null) {
                    map.remove(map.findOption(option));
                }
            }
            for (PositionalParamSpec word : List.copyOf(map.positionalParameters())) {
                boolean first = word.index().min() == 0;
                map.remove(word);
                map.addPositional(PositionalParamSpec.builder()
                        .index(word.index())
                        .type(String.class)
                        .getter(word.getter())
                        .setter(word.setter())
                        .arity("1")
                        .required(true)
                        .paramLabel(first ? "NAME" : "EXECUTABLE")
                        .description(first ? "The folder for the jobs' directories." : "The program that each runs.")
                        .build());
            }
            return map;
        }
    }

    @Override
    public Integer call() {
        if (extract != null && typed.run.noStdout) {
            throw new UserError("--extract reads the stdout that -nostdout discards; give one of them");
        }
        LogSearch search = extract == null ? LogSearch.lastLine() : LogSearch.of(extract);
        MapPlan plan = plan();
        if (typed.batch.dryRun) {
            return Answer.print(out -> {
                for (Iterator<String> lines = plan.lines().iterator(); lines.hasNext(); ) {
                    out.write(Raw.bytes(lines.next() + "\n"));
                }
            });
        }
        MapRun run = new MapRun(plan, typed, resumeCommand("map", false));
        int status = run.run(remote);
        if (!run.hasJournal()) {
            return status == ExitStatus.OK ? ExitStatus.FARM_FAILED : status;
        }
        MapResults answer = new MapResults(plan, search, Console::warn);
        int printed = Answer.print(out -> answer.table().write(format, out));
        search.warning().ifPresent(Console::warn);
        if (status != ExitStatus.OK) {
            return status;
        }
        return typed.run.noExit || !typed.run.only.selection().isAll() || answer.allSucceeded()
                ? printed
                : ExitStatus.JOBS_FAILED;
    }

    private MapPlan plan() {
        if (over.isEmpty() == (table == null)) {
            throw new UserError("the values come from --over KEY=VALUES or from --table FILE; give one of the two");
        }
        if (here && template != null) {
            throw new UserError(
                    "--template is copied into each job's directory, and --here makes none; give one of them");
        }
        return new MapPlan(
                new MapPlan.Request(
                        ThisProcess.directory(),
                        typed.run.location.jobFile,
                        String.valueOf(typed.run.executable),
                        arguments,
                        typed.run.defaults.expect,
                        table == null ? Grid.of(over) : null,
                        table == null ? null : new InputFile(ThisProcess.directory(), table),
                        template,
                        here),
                Console::warn);
    }
}
