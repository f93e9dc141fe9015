package taskfarm.cli;

import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;

/** Every command and option, for {@code --help}, the man page and bash completion. */
@Command(
        name = "scheduler",
        mixinStandardHelpOptions = true,
        sortOptions = false,
        modelTransformer = Manual.WithSubcommands.class,
        header = "Runs thousands of small jobs inside one allocation.",
        customSynopsis = {
            "scheduler [-np N] JOBFILE EXECUTABLE [options] [-- ARG...]",
            "       scheduler COMMAND JOBFILE [options]"
        },
        description = {
            "Each line of JOBFILE is `DIRECTORY FILE [key=value...] [-- ARG...]`. Its job runs `EXECUTABLE FILE` in"
                    + " DIRECTORY, with stdout in FILE.slog there. In arguments, {}, {.} and {/} stand for FILE, FILE"
                    + " less its extension and FILE less its folder; {seed} and {cores} are filled in too.",
            "",
            "Examples:",
            "  scheduler jobs.txt ./sim --keep-going    run ./sim for each line, on every core that is granted",
            "  scheduler list.txt --commands --resume   run each line in bash, skipping earlier successes",
            ""
        },
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:every job succeeded, or -noexit ran to the end",
            "1:the run ended with jobs that failed or were not started",
            "2:bad arguments or job file; nothing was run",
            "70:the farm itself failed",
            "75:the allocation ran out, or the run was drained, with jobs left; --resume continues",
            "128+n:the farm was stopped by signal n",
            "other:that of the failed job that ended the run"
        })
public final class Manual {
    @Mixin
    RunOptions options = new RunOptions();

    public Manual() {}

    static CommandLine commandLine() {
        return Commands.parser(new Manual(), "scheduler");
    }

    /** The short help that is shown when {@code scheduler} gets no arguments. */
    static String inBrief() {
        CommandLine.Help help = commandLine()
                .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
                .getHelp();
        return help.header() + help.synopsisHeading() + help.synopsis(0) + "Commands:\n" + help.commandList()
                + "See `scheduler --help` for the options.\n";
    }

    /** Adds the subcommands, which a run never loads. */
    static final class WithSubcommands implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec manual) {
            for (String name : Subcommands.NAMES) {
                manual.addSubcommand(name, new CommandLine(Objects.requireNonNull(Subcommands.named(name))));
            }
            return manual;
        }
    }
}
