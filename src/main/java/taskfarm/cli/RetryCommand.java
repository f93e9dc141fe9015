package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.client.Phase;
import taskfarm.client.RunHandle;
import taskfarm.client.RunView;
import taskfarm.client.Steering;
import taskfarm.job.Event;
import taskfarm.job.Selection;
import taskfarm.job.State;
import taskfarm.os.ExitStatus;
import taskfarm.os.Shell;
import taskfarm.protocol.Request;
import taskfarm.report.Printable;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Put jobs at the front of a live run's queue (default: the failed ones).")
final class RetryCommand implements Callable<Integer> {
    @Mixin
    RunLocation location = new RunLocation();

    @Mixin
    SelectionOptions only = new SelectionOptions();

    @Option(names = "--redo", description = "Run the selected jobs even where they have succeeded.")
    boolean redo;

    @Override
    public Integer call() {
        Selection typed = only.selection(redo);
        Selection selection = typed.isAll() ? new Selection(null, null, State.unsuccessful(), null) : typed;
        RunHandle run = location.allowingFolder().handle();
        Optional<String> done = Steering.ask(run, new Request.Retry(selection, redo));
        if (done.isPresent()) {
            Console.out(Printable.line(done.get()) + "\n");
            return ExitStatus.OK;
        }
        Phase phase = run.status().phase();
        RunView journal = run.journal();
        if (run.select(selection).isEmpty()) {
            throw selection.matchesNothing(location.jobFile);
        }
        Event.Began began = journal.state().began();
        String why = phase.isOver() ? "no run is live" : phase.hasMaster() ? "the run is ending" : "the run is queued";
        Console.say("nothing was changed, as " + why
                + (began == null ? "" : "; this runs those jobs" + (phase.isOver() ? ":" : " once it is over:")));
        if (began != null) {
            List<String> options = new ArrayList<>(selection.words());
            options.addAll(redo ? List.of("--redo") : List.of());
            Console.out(Printable.command(Shell.insertOptions(began.resumeCommand(), options)) + "\n");
        }
        return ExitStatus.OUT_OF_TIME;
    }
}
