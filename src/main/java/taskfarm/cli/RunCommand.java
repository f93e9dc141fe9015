package taskfarm.cli;

import java.time.Instant;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.batch.Tasks;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.UserError;
import taskfarm.process.ThisProcess;
import taskfarm.workflow.run.OpenRun;
import taskfarm.workflow.run.RunRequest;
import taskfarm.workflow.submit.ChainLink;

/** {@code scheduler JOBFILE EXECUTABLE}: checks everything, opens the run, and hands it to a {@link LiveRun}. */
@Command(mixinStandardHelpOptions = true)
final class RunCommand extends JobsCommand {
    @Mixin
    RunOptions options = new RunOptions();

    @Option(names = ChainLink.OPTION, hidden = true)
    @Nullable
    String linkName;

    private final Ranks ranks;
    private final Instant launched = Instant.now();

    RunCommand(Ranks ranks) {
        this.ranks = ranks;
    }

    @Override
    public Integer call() {
        Subcommands.refuseMistyped(options.location.jobFile);
        Map<String, String> environment = ThisProcess.environment();
        if (ranks instanceof Ranks.Own && isSurplusCopy(environment)) {
            return ExitStatus.USAGE;
        }
        if (ranks instanceof Ranks.Site && (options.workers != null || options.hostfile != null)) {
            throw new UserError("under MPJ Express's own starter each rank is one worker; use its -np and"
                    + " -machinesfile instead of -j and --hostfile");
        }
        return linkName == null ? run(environment, null) : runAsLink(environment, linkName);
    }

    /** Under {@code submit}, which must learn how the run ended, however it does. */
    private int runAsLink(Map<String, String> environment, String name) {
        ChainLink link = new ChainLink(options.location.folder(), name, environment, Console::say);
        OptionalInt skipped = link.enter(ThisProcess.hostName(), options.hostTimeout);
        try {
            return skipped.isPresent() ? skipped.getAsInt() : run(environment, link);
        } catch (UserError | FarmError e) {
            link.fail(e instanceof UserError ? ExitStatus.USAGE : ExitStatus.FARM_FAILED, "" + e.getMessage());
            throw e;
        }
    }

    private int run(Map<String, String> environment, @Nullable ChainLink link) {
        if ((ranks instanceof Ranks.Site || ranks.hasStarter())
                && options.location.place().jobPath().equals("/dev/stdin")) {
            throw new UserError("MPJ Express's own starter passes no stdin on; save the list, and name that file");
        }
        Requests requests = new Requests(options, arguments, environment);
        Grounds grounds = Grounds.find(environment, options.hostfile, requests.workers());
        RunRequest request = requests.request(
                grounds.coresPerWorker(), link == null ? grounds.requeuedJob() : link.earlierBatchJobs());
        OpenRun.Origin origin = new OpenRun.Origin(
                ThisProcess.hostName(),
                link == null ? grounds.batchJob() : link.batchJob(),
                link == null ? shellLineFromAnywhere("", !options.resume) : link.resumeCommand(),
                Succession::awaitEarlierJobs);
        OpenRun run = OpenRun.open(request, origin, Console::say);
        LiveRun live;
        int status;
        try (run) {
            Instant end = grounds.end(launched, options.walltime);
            live = new LiveRun(run, ranks, grounds, environment, end, options.quiet);
            status = live.run();
        }
        if (link != null) {
            link.leave(status, run.state(), request.policy());
        }
        live.awaitRequeue(status);
        return status;
    }

    /** Under {@code srun} or {@code mpirun}, the first copy says what is wrong and the others just leave. */
    private boolean isSurplusCopy(Map<String, String> environment) {
        OptionalInt task = Tasks.indexOfMany(environment);
        if (task.isPresent() && task.getAsInt() == 0) {
            throw new UserError("started once for each task, as srun and mpirun do; nothing was run. It starts its own"
                    + " workers on every node, so type just: " + shellLine("", false));
        }
        return task.isPresent();
    }
}
