package taskfarm.cli;

import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import taskfarm.input.Executables;
import taskfarm.joblist.PreflightCheck;
import taskfarm.joblist.RunConfig;
import taskfarm.master.HostAllocation;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.process.StartDiagnosis;

@Command(
        mixinStandardHelpOptions = true,
        sortOptions = false,
        customSynopsis = "scheduler check JOBFILE EXECUTABLE [options] [-- ARG...]",
        description = "Find mistakes, and run nothing.")
final class CheckCommand extends JobsCommand {
    @Mixin
    RunOptions options = new RunOptions();

    @Override
    public Integer call() {
        nameFolderOfPipedCommands(options);
        RunArguments given = new RunArguments(options, arguments, ThisProcess.environment());
        int workers = given.workers();
        Executables executables = given.executables(ThisProcess.directory());
        PreflightCheck check = PreflightCheck.of(
                given.config(1, Set.of()),
                resumeCommand("", !options.resume),
                path -> StartDiagnosis.of(path).or(() -> missingInterpreter(path, executables)),
                Console::warn);
        check.inspectRanks(
                () -> HostAllocation.find(ThisProcess.environment(), options.hostfile, workers, Console.TERMINAL)
                        .sizes());
        int printed = Answer.print(out -> out.write(Raw.bytes(String.join("\n", check.lines()) + "\n")));
        return check.passed() ? printed : ExitStatus.USAGE;
    }

    private static Optional<String> missingInterpreter(String script, Executables executables) {
        return StartDiagnosis.interpreterOnPath(script)
                .filter(name -> executables.onPath(name).isEmpty())
                .map(name -> script + " needs the interpreter " + name + ", which is not on PATH; load its module, or"
                        + " correct the #! line");
    }

    /** For a batch job, whose PATH may be another than this one. */
    static PreflightCheck check(RunConfig config, String resumeCommand) {
        return PreflightCheck.of(config, resumeCommand, StartDiagnosis::of, Console::warn);
    }
}
