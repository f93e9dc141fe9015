package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;
import taskfarm.os.Installation;
import taskfarm.os.ThisProcess;
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.RunLauncher;

/** The words of {@code submit}, {@code sow} and {@code map} for a run that another process is to start. */
final class SubmitOptions {
    @Mixin
    BatchOptions batch = new BatchOptions();

    @Mixin
    RunOptions run = new RunOptions();

    @Spec(Spec.Target.MIXEE)
    CommandSpec command = CommandSpec.create();

    BatchSettings choices() {
        return batch.choices(run.walltime);
    }

    boolean hasBatchOptions() {
        return !typed(new BatchOptions(), List.of("--wait")).isEmpty();
    }

    /** The run as it was typed, with these further options. Its walltime is among the {@link #choices}. */
    RunLauncher launcher(List<String> implied, List<String> arguments) {
        List<String> words = new ArrayList<>();
        if (run.executable != null) {
            words.add(run.executable);
        }
        for (OptionSpec option : typed(new RunOptions(), List.of("--run-dir", "--walltime"))) {
            String name = option.longestName();
            for (String value : option.originalStringValues()) {
                words.add(option.arity().max() == 0 && value.equals("true") ? name : name + "=" + value);
            }
        }
        words.addAll(implied);
        return new RunLauncher(
                Installation.home(),
                ThisProcess.environment(),
                ThisProcess.directory(),
                run.location.jobFile,
                run.location.runDir,
                words,
                arguments);
    }

    private List<OptionSpec> typed(Object group, List<String> except) {
        List<OptionSpec> typed = new ArrayList<>();
        for (OptionSpec known : CommandSpec.forAnnotatedObject(group).options()) {
            OptionSpec option = command.commandLine().getParseResult().matchedOption(known.longestName());
            if (option != null && !except.contains(known.longestName())) {
                typed.add(option);
            }
        }
        return typed;
    }
}
