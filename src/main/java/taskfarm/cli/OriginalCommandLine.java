package taskfarm.cli;

import java.util.List;

/**
 * Reads the original's own command line, {@code [-np N] JOBFILE EXECUTABLE [-nostdout] [-noexit]}. Building picocli's
 * model of every option is a quarter of the CPU time that a start takes, and this line needs none of it.
 */
final class OriginalCommandLine {
    private static final int MOST_DIGITS = 6;

    private OriginalCommandLine() {}

    /** Sets the options and returns true where the words are that and nothing else; otherwise changes nothing. */
    static boolean read(List<String> words, RunOptions options) {
        int first = words.size() > 1 && words.get(0).equals("-np") && isCount(words.get(1)) ? 2 : 0;
        if (words.size() < first + 2
                || words.get(first).startsWith("-")
                || words.get(first + 1).startsWith("-")) {
            return false;
        }
        List<String> flags = words.subList(first + 2, words.size());
        boolean noStdout = flags.contains("-nostdout");
        boolean noExit = flags.contains("-noexit");
        if (flags.size() != (noStdout ? 1 : 0) + (noExit ? 1 : 0)) {
            return false;
        }
        options.ranks = first == 0 ? null : Integer.valueOf(words.get(1));
        options.location.jobFile = words.get(first);
        options.executable = words.get(first + 1);
        options.noStdout = noStdout;
        options.noExit = noExit;
        return true;
    }

    private static boolean isCount(String word) {
        for (int i = 0; i < word.length(); i++) {
            if (word.charAt(i) < '0' || word.charAt(i) > '9') {
                return false;
            }
        }
        return !word.isEmpty() && word.length() <= MOST_DIGITS;
    }
}
