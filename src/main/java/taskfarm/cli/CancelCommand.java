package taskfarm.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import taskfarm.client.Cancellation;
import taskfarm.client.RunHandle;
import taskfarm.os.ExitStatus;
import taskfarm.os.UserError;
import taskfarm.workflow.remote.SownRun;

@Command(
        mixinStandardHelpOptions = true,
        description = "Stop a run, from any host, as TERM would, or take it out of the queue.")
final class CancelCommand implements Callable<Integer> {

    @Mixin
    RunLocation location = new RunLocation();

    @Override
    public Integer call() {
        RunHandle run = location.handle();
        run.awaitLaunch();
        if (!run.hasRun()) {
            throw new UserError(
                    run.folder().name() + ": no run is recorded there; check the name, or give its --run-dir");
        }
        if (!new Cancellation(run, Console.TERMINAL).cancel(line -> Console.out(line + "\n"))) {
            if (SownRun.isCopy(run.folder())) {
                throw new UserError(
                        run.folder().name() + ": it is a copy of a remote run; `scheduler reap` prints the line"
                                + " that cancels that, while it is live");
            }
            Console.out("nothing to cancel: no run is live\n");
        }
        return ExitStatus.OK;
    }
}
