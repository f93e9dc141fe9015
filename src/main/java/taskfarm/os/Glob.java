package taskfarm.os;

/** Matches text against shell patterns: {@code *}, {@code ?}, and {@code [a-c]} or {@code [!a-c]}. */
public final class Glob {
    private Glob() {}

    /** The part before the first wildcard; all of it where there is none. */
    public static String literalStart(String glob) {
        for (int i = 0; i < glob.length(); i++) {
            if ("*?[".indexOf(glob.charAt(i)) >= 0) {
                return glob.substring(0, i);
            }
        }
        return glob;
    }

    public static boolean hasWildcard(String text) {
        return literalStart(text).length() < text.length();
    }

    /** Only the latest star is ever retried, so no pattern takes long. A name with brackets also matches itself. */
    public static boolean matches(String glob, String text) {
        if (glob.equals(text)) {
            return true;
        }
        int at = 0;
        int read = 0;
        int afterStar = -1;
        int readAtStar = 0;
        while (read < text.length()) {
            if (at < glob.length() && glob.charAt(at) == '*') {
                afterStar = ++at;
                readAtStar = read;
            } else if (at < glob.length() && accepts(glob, at, text.charAt(read))) {
                at = end(glob, at);
                read++;
            } else if (afterStar >= 0) {
                at = afterStar;
                read = ++readAtStar;
            } else {
                return false;
            }
        }
        while (at < glob.length() && glob.charAt(at) == '*') {
            at++;
        }
        return at == glob.length();
    }

    private static int end(String glob, int at) {
        int close = glob.charAt(at) == '[' ? glob.indexOf(']', at + 2) : -1;
        return Math.max(at, close) + 1;
    }

    private static boolean accepts(String glob, int at, char letter) {
        int close = end(glob, at) - 1;
        if (close == at) {
            return glob.charAt(at) == '?' || glob.charAt(at) == letter;
        }
        boolean negated = glob.charAt(at + 1) == '!' || glob.charAt(at + 1) == '^';
        boolean found = false;
        int from = at + (negated ? 2 : 1);
        while (from < close) {
            int to = from + 2 < close && glob.charAt(from + 1) == '-' ? from + 2 : from;
            found |= glob.charAt(from) <= letter && letter <= glob.charAt(to);
            from = to + 1;
        }
        return found != negated;
    }
}
