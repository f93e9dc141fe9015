package taskfarm.input;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Needs;
import taskfarm.os.UserError;

/** Reads the lines of one job file: {@code DIRECTORY [FILE] [key=value...] [-- ARG...]}, or shell commands. */
public final class JobSyntax {
    private static final String NO_BREAK_SPACE = "\u00c2\u00a0";
    private static final int MOST_SHARED = 10_000;

    private final @Nullable CommandSyntax commands;
    private final Needs defaults;
    private final Predicate<String> isDirectory;
    /** Lines repeat their settings; reading each set once saves a million lines both time and memory. */
    private final Map<List<String>, Needs> sharedNeeds = new HashMap<>();

    private JobLine previous = new JobLine(0, "", "", List.of(), Needs.NONE);
    private int firstWithIgnoredWords;
    private String firstIgnoredWord = "";

    /** @param isDirectory is asked only about a field that looks like a mistake */
    public JobSyntax(boolean commands, Needs defaults, Predicate<String> isDirectory) {
        this.commands = commands ? new CommandSyntax() : null;
        this.defaults = defaults;
        this.isDirectory = isDirectory;
    }

    /** Null for an empty line, a comment, and a command that goes on in the next line. */
    public @Nullable JobLine parse(String text, int number) {
        if (commands != null) {
            CommandSyntax.Command command = commands.parse(text, number);
            return command == null
                    ? null
                    : new JobLine(
                            command.number(),
                            ".",
                            "",
                            List.of(command.text()),
                            command.settings().isEmpty() ? defaults : needs(command.settings(), number));
        }
        List<Word> words = Word.split(text);
        if (words.isEmpty()) {
            return null;
        }
        boolean hasFile = words.size() > 1 && isFile(words.get(1));
        checkDirectory(words.get(0), hasFile);
        int settings = hasFile ? 2 : 1;
        int dashes = settings;
        while (dashes < words.size() && !words.get(dashes).startsArguments()) {
            dashes++;
        }
        previous = new JobLine(
                number,
                shared(previous.directory(), words.get(0).text()),
                shared(previous.file(), hasFile ? words.get(1).text() : ""),
                arguments(words, dashes + 1),
                dashes == settings ? defaults : needs(words.subList(settings, dashes), number));
        return previous;
    }

    /** Whether the last line was part of a command that goes on in the next. */
    public boolean isInCommand() {
        return commands != null && commands.isContinued();
    }

    /** Refuses a list that ends in the middle of a job, and gives its warnings. Each starts with this name and a line. */
    public void finish(String name, Consumer<String> warnings) {
        if (commands != null) {
            commands.finish(name, warnings);
        } else if (firstWithIgnoredWords > 0) {
            warnings.accept(name + ":" + firstWithIgnoredWords + ": `" + firstIgnoredWord
                    + "` is ignored, as are other words after FILE that"
                    + " are no settings; put `--` before arguments, and quotes around a name with blanks");
        }
    }

    private static boolean isFile(Word second) {
        String key = Settings.keyOf(second.text());
        return !second.startsArguments() && (key.isEmpty() || !Settings.KEYS_IN_PLACE_OF_FILE.contains(key));
    }

    private void checkDirectory(Word word, boolean hasFile) {
        String directory = word.text();
        if (directory.isEmpty()) {
            throw new UserError("the directory is empty; write `.` for the launch directory");
        }
        String separator = word.quoted() ? "" : foreignSeparator(directory, hasFile);
        if (!separator.isEmpty() && !isDirectory.test(directory)) {
            throw new UserError("there is no directory `" + directory + "`, and the fields seem to be separated by "
                    + separator + "; use blanks or tabs, or quote the name if it is meant");
        }
    }

    private static String foreignSeparator(String directory, boolean hasFile) {
        if (hasFile ? directory.endsWith(",") : directory.indexOf(',') >= 0) {
            return "commas, as in a CSV file";
        }
        if (hasFile ? directory.endsWith(";") : directory.indexOf(';') >= 0) {
            return "semicolons, as in a CSV file";
        }
        if (!hasFile && directory.indexOf('|') >= 0) {
            return "`|`";
        }
        return !hasFile && directory.contains(NO_BREAK_SPACE) ? "no-break spaces, as in text from a web page" : "";
    }

    private List<String> arguments(List<Word> words, int from) {
        if (from >= words.size()) {
            return List.of();
        }
        List<String> before = previous.arguments();
        String[] arguments = new String[words.size() - from];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = shared(
                    i < before.size() ? before.get(i) : "", words.get(from + i).text());
        }
        return List.of(arguments);
    }

    private Needs needs(List<Word> words, int number) {
        List<String> given = new ArrayList<>(words.size());
        for (Word word : words) {
            if (!Settings.keyOf(word.text()).isEmpty()) {
                given.add(word.text());
            } else if (firstWithIgnoredWords == 0) {
                firstWithIgnoredWords = number;
                firstIgnoredWord = word.text();
            }
        }
        Needs needs = sharedNeeds.get(given);
        if (needs == null) {
            Settings settings = new Settings(defaults);
            for (String setting : given) {
                settings.set(setting);
            }
            needs = settings.needs();
            if (sharedNeeds.size() < MOST_SHARED) {
                sharedNeeds.put(given, needs);
            }
        }
        return needs;
    }

    /** Reuses the previous line's string where it is equal, which saves memory in a long list. */
    private static String shared(String earlier, String text) {
        return earlier.equals(text) ? earlier : text;
    }
}
