package taskfarm.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Mailbox;
import taskfarm.journal.Owner;
import taskfarm.journal.RunFolder;
import taskfarm.process.ThisProcess;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.submit.SubmittedRun;

@Command(
        mixinStandardHelpOptions = true,
        description = "Stop a run, from any host, as TERM would, or take it out of the queue.")
final class CancelCommand implements Callable<Integer> {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Mixin
    RunLocation location = new RunLocation();

    @Override
    public Integer call() {
        RunFolder folder = location.folder();
        StartingRun.await(folder);
        SubmittedRun submitted = SubmittedRun.latest(location.place(), ThisProcess.environment(), Console::say)
                .orElse(null);
        boolean wasActive = submitted != null && cancel(submitted);
        // Only now, as a batch job may have begun while the batch system answered.
        Owner owner = Owner.latest(folder);
        if (wasActive && !owner.isLive()) {
            return ExitStatus.OK;
        }
        if (owner.number() == 0 && submitted == null) {
            throw new UserError(folder.name() + ": no run is recorded there; check the name, or give its --run-dir");
        }
        if (!owner.isLive()) {
            if (SownRun.isCopy(folder)) {
                throw new UserError(folder.name() + ": it is a copy of a remote run; `scheduler reap` prints the line"
                        + " that cancels that, while it is live");
            }
            Console.out("nothing to cancel: no run is live\n");
            return ExitStatus.OK;
        }
        stop(owner, folder);
        return ExitStatus.OK;
    }

    private static void stop(Owner owner, RunFolder folder) {
        try {
            owner.mailbox().post(Mailbox.Request.CANCEL);
        } catch (IOException e) {
            throw new UserError(folder.name() + ": can't cancel (" + FarmError.reason(e) + "); ask the run's owner to");
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (owner.isLive()) {
            if (System.nanoTime() > deadline) {
                Console.out("asked " + owner.describe() + " to stop; it has not ended yet\n");
                return;
            }
            Threads.pause(LOOK_AGAIN);
        }
        Console.out("cancelled the run of " + owner.describe() + "\n");
    }

    /** Returns whether it was queued or running. One that is over may still have left links in the queue. */
    private static boolean cancel(SubmittedRun run) {
        boolean active = !run.isOver();
        run.cancel();
        if (active) {
            String jobs = "batch job " + String.join(", ", run.batchJobs());
            Console.out(
                    run.isOver() ? "cancelled " + jobs + "\n" : "asked " + jobs + " to stop; it has not ended yet\n");
        }
        return active;
    }
}
