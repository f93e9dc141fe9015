package taskfarm.cli;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.batch.TaskIndex;
import taskfarm.job.BatchJob;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.joblist.RunConfig;
import taskfarm.master.HostAllocation;
import taskfarm.master.LeasedRun;
import taskfarm.master.MasterProcess;
import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.MpiWorld;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;
import taskfarm.report.LogSearch;
import taskfarm.workflow.map.MapFolder;
import taskfarm.workflow.map.MapPlan;
import taskfarm.workflow.map.MapResults;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.submit.BatchSettings;

/** Runs a map's job file to its end: in this process, through a backend, or on a remote. */
final class MapRun {
    private final Instant launched = Instant.now();
    private final Map<String, String> environment = ThisProcess.environment();
    private final MapPlan plan;
    private final MapFolder folder;
    private final SubmitOptions typed;
    private final RunOptions options;
    private final String resumeCommand;
    private final List<String> implied = new ArrayList<>();

    MapRun(MapPlan plan, SubmitOptions typed, String resumeCommand) {
        this.plan = plan;
        this.folder = new MapFolder(plan, environment, Console.TERMINAL);
        this.typed = typed;
        this.options = typed.run;
        this.resumeCommand = resumeCommand;
    }

    /** Returns the run's exit status. */
    int run(RemoteOptions remote) {
        if (TaskIndex.indexOfMany(environment).isPresent()) {
            throw new UserError("started once for each task, as srun and mpirun do; nothing was run. Start it once");
        }
        implyOptions();
        String address = remote.address;
        if (address != null) {
            return onRemote(address, remote.excludes);
        }
        if (!remote.excludes.isEmpty()) {
            throw new UserError("--exclude: nothing is copied without --remote; give that too, or leave it out");
        }
        return typed.hasBatchOptions() ? throughBackend() : here();
    }

    boolean hasJournal() {
        return folder.hasJournal();
    }

    private void implyOptions() {
        options.location.jobFile = plan.jobFile();
        if (!options.resume) {
            options.resume = true;
            implied.add("--resume");
        }
        if (!plan.hasDirectories() && !options.packLogs) {
            options.packLogs = true;
            implied.add("--pack-logs");
        }
        if (!options.quiet) {
            implied.add("--quiet");
        }
        if (!options.noExit && !options.keepGoing && options.maxFailures == null) {
            options.keepGoing = true;
            implied.add("--keep-going");
        }
    }

    private int here() {
        Console.stopWaitingForReaders();
        MpiWorld world = new MpiWorld.Own(LocalWorld.start(), false);
        RunArguments given = new RunArguments(options, List.of(), environment);
        HostAllocation allocation =
                HostAllocation.find(environment, options.hostfile, given.workers(), Console.TERMINAL);
        RunConfig config = given.config(allocation.coresPerWorker(), Set.of());
        try (LeasedRun run = folder.open(config, origin(allocation.batchJob()))) {
            Instant end = allocation.end(launched, options.walltime);
            return new MasterProcess(run, allocation, end, new RunOutput(run, true), Console.TERMINAL, Main::abort)
                    .run(world);
        }
    }

    private int throughBackend() {
        BatchSettings choices = typed.choices();
        RunConfig config = new RunArguments(options, List.of(), environment).config(1, Set.of());
        try (LeasedRun run = folder.open(config, origin(BatchJob.NONE))) {
            if (config.selection().isAll()
                    && run.state().count(State.SUCCEEDED) == run.state().jobs()) {
                run.journal().append(new Event.Finished(Instant.now(), ExitStatus.OK));
                run.journal().commit();
                return ExitStatus.OK;
            }
        }
        WaitDisplay display = new WaitDisplay();
        return display.await(typed.launcher(implied, List.of()).submit(choices, Console.TERMINAL));
    }

    private int onRemote(String address, List<String> typedExcludes) {
        BatchSettings choices = typed.choices();
        options.defaults.needs();
        if (!folder.prepareToSow(address)
                && !options.redo
                && folder.hasJournal()
                && new MapResults(plan, LogSearch.lastLine(), warning -> {}).isComplete()) {
            return ExitStatus.OK;
        }
        List<String> excludes = new ArrayList<>(typedExcludes);
        excludes.add(folder.notSown());
        SownRun run = new Sower(
                        typed.launcher(implied, List.of()),
                        folder.sownName(),
                        address,
                        excludes,
                        choices,
                        Console.TERMINAL)
                .sow(Console::say);
        int status = new WaitDisplay().await(run);
        if (status == ExitStatus.ofSignal(Signal.INT)) {
            // What had finished by then is still worth its row.
            run.fetch();
        }
        return status;
    }

    private LeasedRun.Origin origin(BatchJob batchJob) {
        return new LeasedRun.Origin(batchJob, resumeCommand);
    }
}
