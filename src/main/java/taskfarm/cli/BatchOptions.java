package taskfarm.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.Submitter;

/** The batch options, as typed. {@code --walltime} is among the {@link RunOptions}. */
final class BatchOptions {
    private static final int MAX_NODES = 100_000;

    @Option(
            names = "--backend",
            paramLabel = "slurm|pbs|torque|sge|lsf|local",
            description = "The batch system (default: detected); local runs detached, here.")
    String backend = "";

    @Option(names = "--nodes", paramLabel = "N", description = "Whole nodes to ask for (default: worked out).")
    @Nullable
    Integer nodes;

    @Option(names = "--queue", paramLabel = "Q", description = "The queue or partition.")
    String queue = "";

    @Option(names = "--account", paramLabel = "A", description = "The account or project to charge.")
    String account = "";

    @Option(names = "--job-name", paramLabel = "TEXT", description = "The batch job's name (default: JOBFILE's).")
    String jobName = "";

    @Option(
            names = "--batch-option",
            paramLabel = "TEXT",
            parameterConsumer = AnyWord.class,
            description = "A directive in the batch system's own words; repeatable.")
    List<String> directives = new ArrayList<>();

    @Option(names = "--setup", paramLabel = "TEXT", description = "A shell line to run first; repeatable.")
    List<String> setup = new ArrayList<>();

    @Option(names = "--chain", paramLabel = "N", description = "Go on in up to N further allocations.")
    int chain;

    @Option(
            names = "--allocations",
            paramLabel = "N",
            description = "Run in up to N allocations at once, each with its own --chain.")
    @Nullable
    Integer allocations;

    @Option(names = "--wait", description = "Show progress, and exit with the run's status. Ctrl-C cancels the run.")
    boolean await;

    @Option(names = "--dry-run", description = "Show what would be submitted, and submit nothing.")
    boolean dryRun;

    BatchSettings choices(@Nullable Duration walltime) {
        if (walltime != null && walltime.isZero()) {
            throw new UserError("--walltime: that is no time at all; give the time to ask for");
        }
        BatchSettings choices = new BatchSettings(
                backend,
                RunArguments.inRange("--nodes", nodes, 1, MAX_NODES),
                Objects.requireNonNullElse(walltime, Duration.ZERO),
                queue,
                account,
                jobName,
                directives,
                setup,
                RunArguments.inRange("--chain", chain, 0, Submitter.LONGEST_CHAIN),
                RunArguments.inRange("--allocations", allocations, 1, Submitter.MOST_BATCH_JOBS));
        if (choices.batchJobs() > Submitter.MOST_BATCH_JOBS) {
            throw new UserError(
                    "--allocations and --chain would queue " + choices.batchJobs() + " batch jobs, and the limit is "
                            + Submitter.MOST_BATCH_JOBS + "; give fewer, with more --nodes or a longer --walltime");
        }
        return choices;
    }
}
