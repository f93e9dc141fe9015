package taskfarm.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.os.ThisProcess;
import taskfarm.os.UserError;

/** The commands besides a run. Only the one that is named is ever loaded, as each costs start-up time. */
final class Subcommands {
    static final List<String> NAMES =
            List.of("check", "status", "results", "report", "add", "join", "cancel", "submit", "sow", "reap", "map");

    private Subcommands() {}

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
