package taskfarm.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commands besides a run. Only the one that is named is ever loaded, as each costs start-up time. */
final class Subcommands {
    static final List<String> NAMES = List.of("check", "status", "results", "report", "add", "join", "cancel", "submit", "sow", "reap");

    private Subcommands() {}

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
            default -> null;
        };
    }
}
