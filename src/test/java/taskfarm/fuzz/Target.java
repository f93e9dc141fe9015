package taskfarm.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The parsers that are fuzzed. Each takes any bytes, and throws only where the parser is at fault. */
public enum Target {
    JOBS(Texts::jobFile),
    BUILDS(Texts::buildsFile),
    HOSTS(Texts::hostfile),
    QUANTITIES(Texts::quantities),
    TABLES(Texts::table),
    GRIDS(Texts::grid),
    COMMANDS(Commands::list),
    SHELL(Commands::line),
    ARRAYS(Commands::arrayScript),
    SELECTIONS(Selections::all),
    JOURNAL(Records::journal),
    MESSAGES(Records::messages),
    REQUESTS(Records::requests),
    PACKS(Stores::pack),
    SNAPSHOTS(Stores::snapshot);

    private static Target chosen;
    private static Path chosenScratch;

    private final Check check;

    private interface Check {
        void on(byte[] input, Path scratch) throws IOException;
    }

    Target(Check check) {
        this.check = check;
    }

    void check(byte[] input, Path scratch) throws IOException {
        check.on(input, scratch);
    }

    /** Its seeds and past findings. */
    Path inputs() {
        return Path.of("src/test/resources/fuzz", name().toLowerCase(Locale.ROOT));
    }

    /** Jazzer calls it with the target's name and a scratch folder. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
        chosen = valueOf(arguments[0].toUpperCase(Locale.ROOT));
        chosenScratch = Files.createDirectories(Path.of(arguments[1]).toAbsolutePath());
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        chosen.check(input, chosenScratch);
    }
}
