package taskfarm.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;
import taskfarm.input.Quantities;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.UserError;

/** Parses a command's raw words with picocli, and calls it. */
final class Commands {
    private Commands() {}

    static int execute(Object command, String name, List<String> words) {
        List<String> own = command instanceof JobsCommand jobs ? jobs.take(words) : words;

        if (command instanceof RunCommand && words.isEmpty()) {
            Console.err(Manual.inBrief().stripTrailing());
            return ExitStatus.USAGE;
        }
        ParseResult parsed = parse(parser(command, name), own, name);
        if (parsed.isUsageHelpRequested()) {
            CommandLine described = command instanceof RunCommand ? Manual.commandLine() : parser(command, name);
            OptionGroups.useIn(described);
            StringWriter text = new StringWriter();
            described.usage(new PrintWriter(text), CommandLine.Help.Ansi.OFF);
            Console.out(text.toString());
            return ExitStatus.OK;
        }
        if (parsed.isVersionHelpRequested()) {
            Console.out("scheduler " + Objects.toString(Main.class.getPackage().getImplementationVersion(), "unknown")
                    + "\n");
            return ExitStatus.OK;
        }
        return call((Callable<?>) command);
    }

    /** The options that these words would be for a run; null where they are none. */
    static @Nullable RunOptions asRun(List<String> words) {
        RunOptions options = new RunOptions();
        try {
            parser(options, "scheduler")
                    .parseArgs(words.subList(0, words.contains("--") ? words.indexOf("--") : words.size())
                            .toArray(new String[0]));
            return options;
        } catch (ParameterException notARun) {
            return null;
        }
    }

    static CommandLine parser(Object command, String name) {
        // Or picocli would load the classes of each of these types, to convert to them, at every start.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        return new CommandLine(command)
                .setCommandName(name)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100)
                .registerConverter(Duration.class, new Durations());
    }

    private static ParseResult parse(CommandLine parser, List<String> words, String name) {
        try {
            ParseResult parsed = parser.parseArgs(words.toArray(new String[0]));
            refuseFalseHelp(parsed, words, name);
            return parsed;
        } catch (UnmatchedArgumentException e) {
            String word = e.getUnmatched().get(0);
            String remedy = "see `" + name + " --help`"
                    + (parser.getCommand() instanceof JobsCommand
                            ? ", and put arguments for the executable after `--`"
                            : "");
            if (parser.getCommand() instanceof RunCommand && isBatchOption(word)) {
                throw new UserError(
                        "unknown option `" + word + "` for a run on these hosts; `scheduler submit` takes it");
            }
            throw new UserError(
                    e.isUnknownOption()
                            ? "unknown option `" + word + "`; " + suggestion(e) + remedy
                            : "unexpected word `" + word + "`; " + remedy);
        } catch (ParameterException e) {
            if (e.getCause() instanceof UserError mistake && e.getArgSpec() instanceof OptionSpec option) {
                throw mistake.at(option.longestName());
            }
            if (e.getArgSpec() instanceof OptionSpec option && e.getValue() != null && isWholeNumber(option.type())) {
                throw new UserError(
                                "`" + e.getValue() + "` is not a whole number, or is too large; write one such as 4")
                        .at(option.longestName());
            }
            throw new UserError(e.getMessage() + "; see `" + name + " --help`");
        }
    }

    /** picocli reads {@code -hostfile} as {@code -h} and more, and a batch script would end with help and status 0. */
    private static void refuseFalseHelp(ParseResult parsed, List<String> words, String name) {
        if (!parsed.isUsageHelpRequested() && !parsed.isVersionHelpRequested()) {
            return;
        }
        for (String word : words) {
            if (word.length() > 2 && (word.startsWith("-h") || word.startsWith("-V")) && !word.equals("-help")) {
                boolean lacksDash = parsed.commandSpec().optionsMap().containsKey("-" + word);
                throw new UserError("unknown option `" + word + "`; "
                        + (lacksDash ? "write -" + word : "see `" + name + " --help`"));
            }
        }
    }

    private static boolean isBatchOption(String word) {
        return CommandSpec.forAnnotatedObject(new BatchOptions())
                .optionsMap()
                .containsKey(word.replaceFirst("=.*", ""));
    }

    private static String suggestion(UnmatchedArgumentException e) {
        List<String> similar = e.getSuggestions();
        return similar.isEmpty() || similar.size() > 3
                ? ""
                : "did you mean " + String.join(" or ", similar) + "? Else ";
    }

    private static boolean isWholeNumber(Class<?> type) {
        return type == int.class || type == Integer.class || type == Long.class;
    }

    private static int call(Callable<?> command) {
        try {
            return (Integer) command.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new FarmError(e.getMessage() + "; check the files and their permissions", e);
        }
    }

    /** Not a lambda, which would keep the interface and all of picocli's converters out of the class-data archive. */
    private static final class Durations implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Quantities.durationOrZero(text);
        }
    }
}
