package taskfarm.cli;

import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.Cancellation;
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.client.Steering;
import taskfarm.job.Selection;
import taskfarm.os.ExitStatus;
import taskfarm.os.UserError;
import taskfarm.protocol.Request;
import taskfarm.report.Printable;
import taskfarm.workflow.remote.SownRun;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Stop some jobs or the whole run, from any host, or take it out of the queue.")
final class CancelCommand implements Callable<Integer> {
    @Mixin
    RunLocation location = new RunLocation();

    @Mixin
    SelectionOptions only = new SelectionOptions();

    @Option(names = "--drain", description = "Start nothing more, and let the running jobs finish.")
    boolean drain;

    @Override
    public Integer call() {
        Selection selection = only.selection();
        if (drain && !selection.isAll()) {
            throw new UserError("--drain is for the whole run; leave it out, or leave out the selection");
        }
        RunHandle run = location.allowingFolder().handle();
        run.awaitLaunch();
        if (!run.hasRun()) {
            throw new UserError(
                    run.folder().name() + ": no run is recorded there; check the name, or give its --run-dir");
        }
        if (!selection.isAll()) {
            return cancelJobs(run, selection);
        }
        Cancellation cancellation = new Cancellation(run, Console.TERMINAL);
        if (!(drain ? drain(run, cancellation) : cancellation.cancel(CancelCommand::print))) {
            return nothingIsLive(run);
        }
        return ExitStatus.OK;
    }

    private static boolean drain(RunHandle run, Cancellation cancellation) {
        Optional<String> done = Steering.ask(run, new Request.Drain())
                .or(() -> Optional.of("took the run out of the queue, as no job was running")
                        .filter(text -> cancellation.drainQueued()));
        if (done.isEmpty() && run.detector().ofMaster() == Phase.QUEUED) {
            throw new UserError(
                    run.folder().name()
                            + ": its batch job will start again, and has no master to ask yet; cancel it with the batch system's own command");
        }
        done.ifPresent(CancelCommand::print);
        return done.isPresent();
    }

    private int cancelJobs(RunHandle run, Selection selection) {
        Optional<String> done = Steering.ask(run, new Request.CancelJobs(selection));
        if (done.isPresent()) {
            print(done.get());
            return ExitStatus.OK;
        }
        RunStatus status = run.status();
        if (!status.phase().isOver()
                && (status.state().began() == null || status.state().waiting() > 0)) {
            Console.fail("nothing was cancelled, as the run is queued or between two allocations; try again once"
                    + " `scheduler status` shows it running, or cancel all of it");
            return ExitStatus.OUT_OF_TIME;
        } else if (run.select(selection).isEmpty()) {
            throw selection.matchesNothing(location.jobFile);
        }
        return nothingIsLive(run);
    }

    private static int nothingIsLive(RunHandle run) {
        if (SownRun.isCopy(run.folder())) {
            throw new UserError(run.folder().name() + ": it is a copy of a remote run; `scheduler reap` prints the line"
                    + " that cancels that, while it is live");
        }
        print("nothing to cancel: no run is live");
        return ExitStatus.OK;
    }

    private static void print(String line) {
        Console.out(Printable.line(line) + "\n");
    }
}
