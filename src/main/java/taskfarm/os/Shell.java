package taskfarm.os;

import java.util.List;
import java.util.StringJoiner;

/** Writes raw text so that a POSIX shell reads it as that text and nothing more. */
public final class Shell {
    private static final String PLAIN_PUNCTUATION = "_-+./:,@%=";

    private Shell() {}

    public static String quote(String word) {
        return isPlain(word) ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String join(List<String> words) {
        StringJoiner line = new StringJoiner(" ");
        for (String word : words) {
            line.add(quote(word));
        }
        return line.toString();
    }

    /** Adds options to a line that {@link #join} has written, before the word {@code --} where it has one. */
    public static String insertOptions(String line, List<String> options) {
        int at = 0;
        for (boolean quoted = false; at < line.length() && (quoted || !line.startsWith(" -- ", at)); at++) {
            quoted ^= line.charAt(at) == '\'' && (quoted || at == 0 || line.charAt(at - 1) != '\\');
        }
        return line.substring(0, at) + " " + join(options) + line.substring(at);
    }

    /** Whether the character needs no quotes. */
    public static boolean isPlain(char c) {
        return c <= 0x7f && (Character.isLetterOrDigit(c) || PLAIN_PUNCTUATION.indexOf(c) >= 0);
    }

    private static boolean isPlain(String word) {
        for (int i = 0; i < word.length(); i++) {
            if (!isPlain(word.charAt(i))) {
                return false;
            }
        }
        return !word.isEmpty();
    }
}
