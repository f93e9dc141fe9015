package taskfarm.cli;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.batch.Tasks;
import taskfarm.job.Event;
import taskfarm.job.ExitStatus;
import taskfarm.job.Signal;
import taskfarm.job.State;
import taskfarm.job.UserError;
import taskfarm.mpj.LocalWorld;
import taskfarm.process.ThisProcess;
import taskfarm.report.LogSearch;
import taskfarm.workflow.map.MapAnswer;
import taskfarm.workflow.map.MapFolder;
import taskfarm.workflow.map.MapPlan;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.run.OpenRun;
import taskfarm.workflow.run.RunRequest;
import taskfarm.workflow.submit.BatchChoices;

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
        this.folder = new MapFolder(plan, environment, Console::say);
        this.typed = typed;
        this.options = typed.run;
        this.resumeCommand = resumeCommand;
    }

    /** Returns the run's exit status. */
    int run(RemoteOptions remote) {
        if (Tasks.indexOfMany(environment).isPresent()) {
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
        if (!options.quiet) {
            implied.add("--quiet");
        }
        if (!options.noExit && !options.keepGoing && options.maxFailures == null) {
            options.keepGoing = true;
            implied.add("--keep-going");
        }
    }

    private int here() {
        Ranks ranks = new Ranks.Own(LocalWorld.start(), false);
        Requests requests = new Requests(options, List.of(), environment);
        Grounds grounds = Grounds.find(environment, options.hostfile, requests.workers());
        RunRequest request = requests.request(grounds.coresPerWorker(), Set.of());
        try (OpenRun run = folder.open(request, origin(grounds.batchJob()))) {
            return new LiveRun(run, ranks, grounds, environment, grounds.end(launched, options.walltime), true).run();
        }
    }

    private int throughBackend() {
        BatchChoices choices = typed.choices();
        RunRequest request = new Requests(options, List.of(), environment).request(1, Set.of());
        try (OpenRun run = folder.open(request, origin(""))) {
            if (run.state().count(State.SUCCEEDED) == run.state().jobs()) {
                run.journal().append(new Event.Finished(Instant.now(), ExitStatus.OK));
                run.journal().commit();
                return ExitStatus.OK;
            }
        }
        Waiter waiter = new Waiter();
        return waiter.await(typed.order(implied, List.of()).submit(choices, Console::say));
    }

    private int onRemote(String address, List<String> typedExcludes) {
        BatchChoices choices = typed.choices();
        options.defaults.needs();
        if (!folder.prepareToSow(address)
                && folder.hasJournal()
                && new MapAnswer(plan, LogSearch.lastLine(), warning -> {}).isComplete()) {
            return ExitStatus.OK;
        }
        List<String> excludes = new ArrayList<>(typedExcludes);
        excludes.add(folder.notSown());
        SownRun run = new Sower(
                        typed.order(implied, List.of()), folder.sownName(), address, excludes, choices, Console::say)
                .sow(Console::say);
        int status = new Waiter().await(run);
        if (status == ExitStatus.ofSignal(Signal.INT)) {
            // What had finished by then is still worth its row.
            run.fetch();
        }
        return status;
    }

    private OpenRun.Origin origin(String batchJob) {
        return new OpenRun.Origin(ThisProcess.hostName(), batchJob, resumeCommand, Succession::awaitEarlierJobs);
    }
}
