package taskfarm.batch;

import java.util.List;
import java.util.StringJoiner;
import taskfarm.os.Shell;

/** Quotes raw words in printable ASCII, which neither a locale nor a line-oriented reader can garble. */
public final class ShellWords {
    private ShellWords() {}

    /** As {@link Shell#quote}, but for bash alone, which can read other bytes from escapes. */
    static String asciiQuote(String word) {
        return word.chars().allMatch(c -> c >= ' ' && c <= '~') ? Shell.quote(word) : "$'" + octal(word) + "'";
    }

    static String asciiJoin(List<String> words) {
        StringJoiner line = new StringJoiner(" ");
        words.forEach(word -> line.add(asciiQuote(word)));
        return line.toString();
    }

    /**
     * Words that run {@code command} once they have been joined with blanks and read by a login shell, as {@code ssh}
     * has them. That shell may be csh or fish, whose quotes differ from sh's on newlines, {@code !} and {@code \'}.
     */
    public static List<String> throughRemoteShell(List<String> command) {
        if (command.stream().allMatch(word -> Shell.quote(word).equals(word) && !word.startsWith("="))) {
            return command;
        }
        return scriptThroughRemoteShell("exec " + Shell.join(command));
    }

    /**
     * As {@link #throughRemoteShell}, for a script in sh. Words that follow are its {@code $0}, {@code $1} and so on.
     */
    static List<String> scriptThroughRemoteShell(String script) {
        return List.of("/bin/sh", "-c", "'eval \"$(printf \"" + octal(script) + "\")\"'");
    }

    private static String octal(String text) {
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < 0x7f && (Character.isLetterOrDigit(c) || " /._-=:,+".indexOf(c) >= 0)) {
                escaped.append(c);
            } else {
                escaped.append('\\').append(c >> 6 & 3).append(c >> 3 & 7).append(c & 7);
            }
        }
        return escaped.toString();
    }
}
