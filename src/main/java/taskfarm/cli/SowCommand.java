package taskfarm.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import taskfarm.job.ExitStatus;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.report.Printable;
import taskfarm.workflow.Sower;
import taskfarm.workflow.SownRun;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        customSynopsis = "scheduler sow NAME JOBFILE EXECUTABLE --remote [USER@]HOST:DIR [options] [-- ARG...]",
        description = "Copy this directory to a cluster, and submit its jobs there.")
final class SowCommand extends JobsCommand {
    @Mixin
    RemoteOptions remote = new RemoteOptions();

    @Mixin
    BatchOptions batch = new BatchOptions();

    @Mixin
    RunOptions options = new RunOptions();

    @Parameters(index = "2", arity = "0..1", hidden = true)
    @Nullable
    String third;

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Override
    public Integer call() {
        String name = takeName();
        String address = remote.address;
        if (address == null) {
            throw new UserError("--remote is missing; say where to sow, as in --remote me@cluster:runs/" + name);
        }
        options.defaults.needs();
        Sower sower = new Sower(
                Orders.of(spec, options, arguments),
                name,
                address,
                remote.excludes,
                batch.choices(options),
                Console::say);
        if (batch.dryRun) {
            List<String> lines = sower.plan().stream().map(Printable::line).toList();
            return Answer.print(out -> out.write(Raw.bytes(String.join("\n", lines) + "\n")));
        }
        SownRun run = sower.sow(line -> Console.out(line + "\n"));
        if (!batch.await) {
            Console.out(
                    "Fetch the results with: scheduler reap " + name + "\nCancel with: " + run.cancelCommand() + "\n");
            return ExitStatus.OK;
        }
        int status = new Waiter().await(run);
        if (run.poll().isPresent()) {
            Console.err(String.join("\n", run.lines()) + "\n");
        }
        return status;
    }

    /** NAME comes first, so each of the run's own two words was parsed one place late. */
    private String takeName() {
        String name = options.location.jobFile;
        if (options.executable == null || (third == null && !options.commands)) {
            throw new UserError("a word is missing; type `scheduler sow NAME JOBFILE EXECUTABLE --remote HOST:DIR`");
        }
        options.location.jobFile = options.executable;
        options.executable = third;
        return name;
    }
}
