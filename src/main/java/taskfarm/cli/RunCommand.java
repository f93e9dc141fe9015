package taskfarm.cli;

import java.time.Instant;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.batch.TaskIndex;
import taskfarm.client.LaunchMarker;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.RunFolder;
import taskfarm.master.HostAllocation;
import taskfarm.master.LeasedRun;
import taskfarm.master.MasterProcess;
import taskfarm.mpj.MpiWorld;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;
import taskfarm.workflow.submit.AllocationJob;
import taskfarm.workflow.submit.AllocationKeeper;
import taskfarm.workflow.submit.ChainedJob;
import taskfarm.workflow.submit.SubmittedJob;

/** {@code scheduler JOBFILE EXECUTABLE}: checks everything, opens the run, and hands it to a {@link MasterProcess}. */
@Command(mixinStandardHelpOptions = true)
final class RunCommand extends JobsCommand {
    @Mixin
    RunOptions options = new RunOptions();

    @Option(names = SubmittedJob.OPTION, hidden = true)
    @Nullable
    String link;

    @Option(names = AllocationKeeper.OPTION, hidden = true)
    int candidate;

    private final MpiWorld world;
    private final Instant launched = Instant.now();

    RunCommand(MpiWorld world) {
        this.world = world;
    }

    @Override
    public Integer call() {
        Subcommands.refuseMistyped(options.location.jobFile);
        Console.stopWaitingForReaders();
        nameFolderOfPipedCommands(options);
        RunFolder folder = options.location.paths().folder();
        if (folder != null) {
            LaunchMarker.announce(folder);
        } else {
            LaunchMarker.remove();
        }
        Map<String, String> environment = ThisProcess.environment();
        if (world instanceof MpiWorld.Own && isSurplusCopy(environment)) {
            return ExitStatus.USAGE;
        }
        if (world instanceof MpiWorld.Site && (options.workers != null || options.hostfile != null)) {
            throw new UserError("under MPJ Express's own starter each rank is one worker; use its -np and"
                    + " -machinesfile instead of -j and --hostfile");
        }
        if (link == null) {
            return run(environment, null, null);
        }
        SubmittedJob job = SubmittedJob.named(options.location.folder(), link);
        if (job.submission().allocations() == 0) {
            return runInChain(environment, job);
        }
        return candidate == 0 ? runAsAllocation(environment, job) : runAsMaster(environment, job);
    }

    private int runAsAllocation(Map<String, String> environment, SubmittedJob job) {
        LaunchMarker.remove();
        RunArguments given = new RunArguments(options, arguments, environment);
        Supplier<HostAllocation> hosts = () -> {
            given.config(1, Set.of());
            return HostAllocation.find(environment, options.hostfile, given.workers(), Console.TERMINAL);
        };
        return new AllocationJob(
                        job,
                        master -> wordsAfter(AllocationKeeper.OPTION + "=" + master),
                        environment,
                        Console.TERMINAL)
                .run(hosts, launched, options.walltime, options.hostTimeout);
    }

    /** Only its standby hears its exit status, which says whether it has done its part and not how the run has ended. */
    private int runAsMaster(Map<String, String> environment, SubmittedJob job) {
        RunArguments given = new RunArguments(options, arguments, environment);
        HostAllocation allocation =
                HostAllocation.find(environment, options.hostfile, given.workers(), Console.TERMINAL);
        RunConfig config = given.config(allocation.coresPerWorker(), Set.of(), job.position());
        LeasedRun.Origin origin = new LeasedRun.Origin(
                job.batchJob(allocation.batchJob()),
                job.submission().resumeCommand(),
                new LeasedRun.Candidacy(job.files().number(), job.submission().masterBefore(), candidate));
        AllocationKeeper keeper = new AllocationKeeper(job, options.hostTimeout, environment, Console.TERMINAL);
        try (LeasedRun run = LeasedRun.open(config, origin, Console.TERMINAL)) {
            int status = new MasterProcess(
                            run, allocation, null, new RunOutput(run, options.quiet), Console.TERMINAL, Main::abort)
                    .runAlone(world, master -> keeper.start(master, run.state(), environment));
            keeper.afterRun(status, run.state(), config.policy());
            return run.state().finished() == null ? status : ExitStatus.OK;
        } catch (LeasedRun.Outrun byAnother) {
            return ExitStatus.OK;
        } catch (UserError mistake) {
            keeper.refuse(mistake);
            throw mistake;
        } finally {
            keeper.clearQueue();
        }
    }

    /** Under {@code submit}, which must learn how the run ended, however it does. */
    private int runInChain(Map<String, String> environment, SubmittedJob job) {
        ChainedJob chained = new ChainedJob(job, environment, Console.TERMINAL);
        OptionalInt skipped = chained.beforeRun(ThisProcess.hostName(), options.hostTimeout);
        try {
            return skipped.isPresent() ? skipped.getAsInt() : run(environment, job, chained);
        } catch (UserError | FarmError e) {
            chained.fail(ExitStatus.of(e), "" + e.getMessage());
            throw e;
        }
    }

    private int run(Map<String, String> environment, @Nullable SubmittedJob job, @Nullable ChainedJob chained) {
        if ((world instanceof MpiWorld.Site || world.hasStarter())
                && options.location.paths().jobPath().equals("/dev/stdin")) {
            throw new UserError("MPJ Express's own starter passes no stdin on; save the list, and name that file");
        }
        RunArguments given = new RunArguments(options, arguments, environment);
        HostAllocation allocation =
                HostAllocation.find(environment, options.hostfile, given.workers(), Console.TERMINAL);
        RunConfig config = given.config(
                allocation.coresPerWorker(), chained == null ? allocation.requeuedJob() : chained.earlierBatchJobs());
        LeasedRun.Origin origin = job == null
                ? new LeasedRun.Origin(allocation.batchJob(), resumeCommand("", !options.resume))
                : new LeasedRun.Origin(
                        job.batchJob(allocation.batchJob()), job.submission().resumeCommand());
        LeasedRun run = LeasedRun.open(config, origin, Console.TERMINAL);
        MasterProcess master;
        int status;
        try (run) {
            Instant end = allocation.end(launched, options.walltime);
            master = new MasterProcess(
                    run, allocation, end, new RunOutput(run, options.quiet), Console.TERMINAL, Main::abort);
            status = master.run(world);
        }
        if (chained != null) {
            chained.afterRun(status, run.state(), config.policy());
        }
        master.awaitRequeue(status);
        return status;
    }

    /** Under {@code srun} or {@code mpirun}, the first copy says what is wrong and the others just leave. */
    private boolean isSurplusCopy(Map<String, String> environment) {
        OptionalInt task = TaskIndex.indexOfMany(environment);
        if (task.isPresent() && task.getAsInt() == 0) {
            throw new UserError("started once for each task, as srun and mpirun do; nothing was run. It starts its own"
                    + " workers on every node, so type just: " + shellLine(""));
        }
        return task.isPresent();
    }
}
