package taskfarm.report;

import java.util.ArrayList;
import java.util.List;
import taskfarm.os.Raw;

/** Makes raw text safe to show. A job's output or a file's name must not send control sequences to the terminal. */
public final class Printable {
    private static final char ESCAPE = 0x1b;
    private static final char BELL = 0x07;

    private Printable() {}

    /** One raw line of valid UTF-8, without escape sequences, and with a blank for each other control character. */
    public static String line(String raw) {
        if (isPlain(raw)) {
            return raw;
        }
        String text = Raw.toText(raw);
        StringBuilder clean = new StringBuilder();
        int at = 0;
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (c == ESCAPE) {
                at = afterSequence(text, at);
            } else {
                clean.append(isControl(c) ? ' ' : c);
            }
        }
        return Raw.fromText(clean.toString());
    }

    /** As {@link #line(String)}, cut to so many characters. */
    static String line(String raw, int most) {
        String line = line(raw);
        if (width(line) <= most) {
            return line;
        }
        String text = Raw.toText(line);
        return Raw.fromText(text.substring(0, text.offsetByCodePoints(0, Math.max(0, most - 3)))) + "...";
    }

    /** As {@link #line(String)}, with both of its ends in so many characters. */
    static String withoutMiddle(String raw, int most) {
        String line = line(raw);
        if (width(line) <= most) {
            return line;
        }
        String text = Raw.toText(line);
        int head = Math.max(0, most - 3) / 3;
        return Raw.fromText(text.substring(0, text.offsetByCodePoints(0, head)) + "..."
                + text.substring(text.offsetByCodePoints(text.length(), -Math.max(0, most - 3 - head))));
    }

    /**
     * The last lines of a job's output that aren't blank. Of a line that carriage returns overwrote, as in a progress
     * bar, only the last version is kept.
     */
    public static List<String> tail(String raw, int lines, int width) {
        List<String> tail = new ArrayList<>();
        int end = raw.length();
        while (end > 0 && tail.size() < lines) {
            int start = raw.lastIndexOf('\n', end - 1) + 1;
            String versions = raw.substring(start, end).stripTrailing();
            String line = line(versions.substring(versions.lastIndexOf('\r') + 1), width);
            if (!line.isBlank()) {
                tail.add(0, line);
            }
            end = start - 1;
        }
        return tail;
    }

    /**
     * Makes a command printable without changing what it does when pasted. {@code Shell} puts every unusual byte inside
     * single quotes, so for each such byte the quotes can be closed, and the byte written as {@code $'\033'}.
     */
    public static String command(String raw) {
        if (line(raw).equals(raw)) {
            return raw;
        }
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < raw.length(); i++) {
            char c = raw.charAt(i);
            if (isPlain(c)) {
                escaped.append(c);
            } else {
                escaped.append("'$'\\").append(Integer.toOctalString(c)).append("''");
            }
        }
        return escaped.toString();
    }

    /** The characters in a raw line of valid UTF-8. */
    static int width(String line) {
        int width = 0;
        for (int i = 0; i < line.length(); i++) {
            if ((line.charAt(i) & 0xc0) != 0x80) {
                width++;
            }
        }
        return width;
    }

    /** Whether it is all printable ASCII. */
    static boolean isPlain(String raw) {
        for (int i = 0; i < raw.length(); i++) {
            if (!isPlain(raw.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isPlain(char c) {
        return c >= ' ' && c <= '~';
    }

    /** Control characters, and the marks that reverse the direction of what follows. */
    private static boolean isControl(char c) {
        return Character.isISOControl(c) || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    }

    /** ECMA-48: a control sequence ends with a letter, a title with a bell or another escape, others at once. */
    private static int afterSequence(String text, int start) {
        char kind = start < text.length() ? text.charAt(start) : 0;
        int at = kind == '[' || kind == ']' ? start + 1 : start;
        if (kind == ']') {
            while (at < text.length() && text.charAt(at) != BELL && text.charAt(at) != ESCAPE) {
                at++;
            }
            return at < text.length() && text.charAt(at) == BELL ? at + 1 : at;
        }
        char lastParameter = kind == '[' ? '?' : '/';
        while (at < text.length() && text.charAt(at) >= ' ' && text.charAt(at) <= lastParameter) {
            at++;
        }
        return at < text.length() && isPlain(text.charAt(at)) ? at + 1 : at;
    }
}
