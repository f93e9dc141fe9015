package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import taskfarm.process.ThisProcess;
import taskfarm.workflow.RunOrder;

/** Turns a command's parsed options back into the words of a run that another process is to start. */
final class Orders {
    private Orders() {}

    /**
     * EXECUTABLE and the {@link RunOptions} that were typed, less {@code --run-dir} and {@code --walltime}, which a
     * {@link RunOrder} and its batch choices hold.
     */
    static List<String> runWords(CommandSpec command, RunOptions options) {
        List<String> words = new ArrayList<>();
        if (options.executable != null) {
            words.add(options.executable);
        }
        for (OptionSpec known : CommandSpec.forAnnotatedObject(new RunOptions()).options()) {
            String name = known.longestName();
            OptionSpec typed = command.commandLine().getParseResult().matchedOption(name);
            if (typed == null || name.equals("--run-dir") || name.equals("--walltime")) {
                continue;
            }
            for (String value : typed.originalStringValues()) {
                words.add(typed.arity().max() == 0 && value.equals("true") ? name : name + "=" + value);
            }
        }
        return words;
    }

    static RunOrder of(CommandSpec command, RunOptions options, List<String> arguments) {
        return new RunOrder(
                Installation.home(),
                ThisProcess.environment(),
                ThisProcess.directory(),
                options.location.jobFile,
                options.location.runDir,
                runWords(command, options),
                arguments);
    }
}
