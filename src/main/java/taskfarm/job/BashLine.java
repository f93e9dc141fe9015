package taskfarm.job;

import java.util.List;
import java.util.regex.Pattern;

/**
 * What bash is told under {@code --commands}. A line that ends in {@code &}, as in the script that it was copied from,
 * would exit with 0 at once. So bash is made to wait for what such a line started, and to exit with the first failure.
 * Other lines are left alone, since {@code Xvfb & ./model} must not wait for the server.
 */
final class BashLine {
    /** Under {@code -c}, and in a command substitution, bash forgets the jobs that have already ended. */
    private static final String AS_A_SCRIPT = "exec \"$BASH\" /dev/fd/9 9<<<\"exec 9<&-; $1\"$'\\n'\"$2\"";

    private static final String WAIT = "status=$?; shopt -s lastpipe; jobs -p | mapfile -t started;"
            + " for pid in \"${started[@]}\"; do wait \"$pid\" || status=$((status ? status : $?)); done;"
            + " exit \"$status\"";

    private BashLine() {}

    static List<String> argv(String bash, String line) {
        return line.indexOf('&') >= 0 && Background.AT_END.matcher(line).find()
                ? List.of(bash, "-c", AS_A_SCRIPT, bash, line, WAIT)
                : List.of(bash, "-c", "--", line);
    }

    /** A class of its own, so that a list without any {@code &} never compiles the pattern. */
    private static final class Background {
        /** Only bash could tell whether this {@code &} is quoted, but where it is there is nothing to wait for. */
        static final Pattern AT_END =
                Pattern.compile("(?<![&|<>\\\\])&(?:[\\s;]++|done\\b|fi\\b|\\})*+(?:#.*)?$", Pattern.DOTALL);
    }
}
