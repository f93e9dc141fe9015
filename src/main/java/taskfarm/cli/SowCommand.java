package taskfarm.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.report.Printable;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.remote.SownRun;
import taskfarm.workflow.submit.RunLauncher;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        customSynopsis = "scheduler sow NAME JOBFILE EXECUTABLE --remote [USER@]HOST:DIR [options] [-- ARG...]",
        description = "Copy this directory to a cluster, and submit its jobs there.")
final class SowCommand extends JobsCommand {
    @Mixin
    RemoteOptions remote = new RemoteOptions();

    @Mixin
    SubmitOptions typed = new SubmitOptions();

    @Parameters(index = "2", arity = "0..1", hidden = true)
    @Nullable
    String third;

    @Override
    public Integer call() {
        String name = takeName();
        String address = remote.address;
        if (address == null) {
            throw new UserError("--remote is missing; say where to sow, as in --remote me@cluster:runs/" + name);
        }
        typed.run.defaults.needs();
        RunLauncher launcher = typed.launcher(List.of(), arguments);
        Sower sower = new Sower(launcher, name, address, remote.excludes, typed.choices(), Console.TERMINAL);
        if (typed.batch.dryRun) {
            List<String> lines = sower.plan().stream().map(Printable::line).toList();
            return Answer.print(out -> out.write(Raw.bytes(String.join("\n", lines) + "\n")));
        }
        SownRun run = sower.sow(line -> Console.out(line + "\n"));
        if (typed.batch.await) {
            return new WaitDisplay().await(run);
        }
        Console.out("Fetch the results with: scheduler reap " + name + "\nCancel with: " + run.cancelCommand() + "\n");
        return ExitStatus.OK;
    }

    /** The options of a run expect JOBFILE and EXECUTABLE first, but here NAME comes before them, so this shifts them. */
    private String takeName() {
        String name = typed.run.location.jobFile;
        if (typed.run.executable == null || (third == null && !typed.run.commands)) {
            throw new UserError("a word is missing; type `scheduler sow NAME JOBFILE EXECUTABLE --remote HOST:DIR`");
        }
        typed.run.location.jobFile = typed.run.executable;
        typed.run.executable = third;
        return name;
    }
}
