package taskfarm.input;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.os.UserError;

/**
 * Reads the lines of a {@code --commands} list: {@code [key=value... --] COMMAND}, which a backslash may continue. It
 * knows no more of bash's syntax than that. No line that worked as a command is taken for one with settings, since bash
 * would look for a program named {@code --} in it.
 */
final class CommandSyntax {
    /** With one of these in it, a word such as {@code name=$(basename} is the shell's, even though {@code --} follows. */
    private static final String OF_THE_SHELL = "()`;|&<>'\"\\";

    private final ForeignHabits habits = new ForeignHabits();
    private final StringBuilder continued = new StringBuilder();
    private int firstContinued;

    /** @param number that of its first line */
    record Command(int number, List<Word> settings, String text) {}

    @Nullable
    Command parse(String line, int number) {
        if (firstContinued == 0 && !JobFile.isFilled(line)) {
            habits.seeComment(line, number);
            return null;
        }
        int first = firstContinued == 0 ? number : firstContinued;
        String text = firstContinued == 0 ? line : continued + line;
        continued.setLength(0);
        firstContinued = 0;
        if (text.length() > Lines.MAX_LINE) {
            throw new UserError(
                    "the command from line " + first + " on is longer than the limit of 64 KiB; put it in a script");
        } else if (goesOn(line)) {
            continued.append(text, 0, text.length() - 1);
            firstContinued = first;
            return null;
        }
        Command command = split(text.stripLeading(), first);
        if (!JobFile.isFilled(command.text())) {
            throw new UserError("there is no command; write one after the settings and their `--`");
        }
        habits.see(command);
        return command;
    }

    boolean isContinued() {
        return firstContinued > 0;
    }

    void finish(String name, Consumer<String> warnings) {
        if (firstContinued > 0) {
            throw new UserError(
                    name + ":" + firstContinued
                            + ": the list ends after a backslash, in the middle of this command; complete it, or remove the backslash");
        }
        habits.warnings().forEach(warning -> warnings.accept(name + ":" + warning));
    }

    /** As in bash, a backslash that is itself escaped, or stands in a comment, continues nothing. */
    private static boolean goesOn(String line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1
                && !line.replaceAll("\\\\.|'[^']*+'|\"[^\"]*+\"", "x").matches("(?s)(.*\\s)?#.*");
    }

    private static Command split(String text, int number) {
        int at = 0;
        while (at < text.length()) {
            char quote = text.charAt(at);
            boolean quoted = quote == '"' || quote == '\'';
            int end = quoted ? afterQuoted(text, at) : afterPlain(text, at);
            String word = text.substring(quoted ? at + 1 : at, end);
            if (!quoted && word.equals("--")) {
                return new Command(
                        number,
                        Word.split(text.substring(0, at)),
                        text.substring(end).stripLeading());
            } else if (Settings.keyOf(word).isEmpty()) {
                break;
            } else if (!quoted && word.chars().anyMatch(c -> OF_THE_SHELL.indexOf(c) >= 0)) {
                refuseQuotedValue(text.substring(at));
                break;
            }
            at = end;
            while (at < text.length() && Word.isBlank(text.charAt(at))) {
                at++;
            }
        }
        return new Command(number, List.of(), text);
    }

    private static void refuseQuotedValue(String rest) {
        if (rest.matches("(?s)(\\w+=(\"[^\"]*+\"|'[^']*+'|[^\\s()`;|&<>'\"\\\\]*+)[ \t]+)+--(\\s.*)?")) {
            throw new UserError(
                    "in a setting a quote counts only at the start; quote all of it, as in \"expect=my file\"");
        }
    }

    private static int afterPlain(String text, int from) {
        int at = from;
        while (at < text.length() && !Word.isBlank(text.charAt(at))) {
            at++;
        }
        return at;
    }

    private static int afterQuoted(String text, int open) {
        char quote = text.charAt(open);
        int close = text.indexOf(quote, open + 1);
        while (close >= 0 && close + 1 < text.length() && text.charAt(close + 1) == quote) {
            close = text.indexOf(quote, close + 2);
        }
        return close < 0 ? text.length() : afterPlain(text, close);
    }
}
