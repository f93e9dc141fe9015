package taskfarm.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.journal.JournalReader;
import taskfarm.journal.RunFolder;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;

/** The commands besides a run. Only the one that is named is ever loaded, as each costs start-up time. */
final class Subcommands {
    static final List<String> NAMES = List.of(
            "check", "status", "results", "log", "report", "add", "join", "cancel", "retry", "submit", "sow", "reap",
            "map", "convert");

    /** Before these were commands, they could name a job file, and scripts that do so must keep working. */
    private static final List<String> NEWER_THAN_SCRIPTS = List.of("log", "retry", "convert");

    private Subcommands() {}

    /** The command that these words start with; null where they are a run. */
    static @Nullable Object of(String first, Supplier<List<String>> words) {
        return NEWER_THAN_SCRIPTS.contains(first) && isRunOfFile(words.get()) ? null : named(first);
    }

    private static boolean isRunOfFile(List<String> words) {
        Path file = Raw.path(PathNames.resolve(ThisProcess.directory(), words.get(0)));
        RunOptions run = Files.exists(file) && !Files.isDirectory(file) ? Commands.asRun(words) : null;
        String executable = run == null ? null : run.executable;
        if (run == null || executable == null || run.commands) {
            return run != null && executable == null && run.commands;
        }
        try {
            String program = new RunArguments(run, List.of(), ThisProcess.environment())
                    .executables(ThisProcess.directory())
                    .find(executable);
            return Files.isExecutable(Raw.path(program))
                    && !hasRunFolder(executable, words.get(0), run.location.runDir);
        } catch (UserError noProgram) {
            return false;
        }
    }

    /** A folder that {@code --run-dir} names belongs to the word that its last run's command has for the job file. */
    private static boolean hasRunFolder(String word, String first, @Nullable String runDir) {
        RunFolder folder =
                new RunFolder(PathNames.resolve(ThisProcess.directory(), runDir == null ? word + ".run" : runDir));
        if (runDir == null) {
            return Files.isDirectory(folder.path());
        }
        return folder.segments(folder.latestGeneration()).stream()
                .limit(1)
                .flatMap(segment -> JournalReader.began(segment).stream())
                .map(Event.Began::resumeCommand)
                .anyMatch(command -> command.contains(PathNames.lastPart(word))
                        && !command.contains(" " + first + " ")
                        && !command.contains(" ./" + first + " "));
    }

    /** A job file that is missing and has a bare word for its name may have been meant as a command. */
    static void refuseMistyped(String jobFile) {
        for (int i = 0; i < jobFile.length(); i++) {
            if (jobFile.charAt(i) < 'a' || jobFile.charAt(i) > 'z') {
                return;
            }
        }
        if (Files.notExists(Path.of(jobFile))) {
            throw new UserError(jobFile + ": no such file in " + ThisProcess.directory() + "; check its name, or put a"
                    + " command first: " + String.join(", ", NAMES) + " or --help");
        }
    }

    static @Nullable Object named(String name) {
        return switch (name) {
            case "check" -> new CheckCommand();
            case "status" -> new StatusCommand();
            case "results" -> new ResultsCommand();
            case "log" -> new LogCommand();
            case "retry" -> new RetryCommand();
            case "convert" -> new ConvertCommand();
            case "report" -> new ReportCommand();
            case "add" -> new AddCommand();
            case "join" -> new JoinCommand();
            case "cancel" -> new CancelCommand();
            case "submit" -> new SubmitCommand();
            case "sow" -> new SowCommand();
            case "reap" -> new ReapCommand();
            case "map" -> new MapCommand();
            default -> null;
        };
    }
}
