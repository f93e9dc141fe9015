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

    private static boolean isPlain(String word) {
        for (int i = 0; i < word.length(); i++) {
            char c = word.charAt(i);
            if (c > 0x7f || !(Character.isLetterOrDigit(c) || PLAIN_PUNCTUATION.indexOf(c) >= 0)) {
                return false;
            }
        }
        return !word.isEmpty();
    }
}
