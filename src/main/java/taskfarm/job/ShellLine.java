package taskfarm.job;

import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import taskfarm.os.Shell;

/**
 * Builds the shell's arguments for a job: those of {@code /bin/sh} under {@code --shell}, where FILE is left for it to
 * expand, and those of bash under {@code --commands}. Both must keep the shell from hiding a failure.
 */
final class ShellLine {
    /** Under {@code -c}, and in a command substitution, bash forgets the jobs that have already ended. */
    private static final String AS_A_SCRIPT = "exec \"$BASH\" /dev/fd/9 9<<<\"exec 9<&-; $1\"$'\\n'\"$2\"";

    private static final String WAIT = "status=$?; shopt -s lastpipe; jobs -p | mapfile -t started;"
            + " for pid in \"${started[@]}\"; do wait \"$pid\" || status=$((status ? status : $?)); done;"
            + " exit \"$status\"";

    private ShellLine() {}

    /**
     * Whether only the shell can name the log. As in NCSA's Scheduler, the log of {@code $CASE/in} is named after what
     * that expands to.
     */
    static boolean namesLogs(String file) {
        return file.contains("$") || file.contains("`") || file.startsWith("~/");
    }

    /** @param command the program and its arguments, all quoted but FILE */
    static List<String> shArgv(CommandTemplate template, Job job, String command) {
        String file = job.file();
        String logs = namesLogs(file) ? openLogs(template, job) : "";
        boolean isCompound = file.contains(";") || file.contains("|") || file.contains("&");
        return List.of("/bin/sh", "-c", logs + (isCompound ? keepingStatus(command) : command));
    }

    /**
     * After {@code f;true} or {@code f|gzip} a shell has only the last command's status, so the program's own comes
     * back on a pipe. Where none does, a redirection failed and the program never ran. The reader stops once it has
     * both, since a command that is left in the background keeps the pipe open.
     */
    private static String keepingStatus(String command) {
        return "farm_job() { \"$@\" 8>&-; set -- $?; echo own=$1 >&8; return $1; };"
                + " { { (eval " + Shell.quote("farm_job " + command) + ") 8>&1 >&9 9>&-; echo last=$?; }"
                + " | { own=; last=; while [ -z \"$own\" ] || [ -z \"$last\" ] && IFS== read -r tag status;"
                + " do case $tag in own) own=$status;; last) last=$status;; esac; done;"
                + " [ \"$own\" = 0 ] && exit ${last:-126}; exit ${own:-126}; }; } 9>&1";
    }

    private static String openLogs(CommandTemplate template, Job job) {
        // In double quotes the name is expanded, but a blank or a semicolon in it can't aim the output at an input.
        String stem =
                "\"" + (job.file().startsWith("~/") ? "$HOME" + job.logStem().substring(1) : job.logStem()) + "\"";
        StringJoiner redirections = new StringJoiner(" ", "exec ", "; ");
        if (template.keepsStdout()) {
            redirections.add("> " + stem + ".slog");
        }
        if (template.stderr() == CommandTemplate.Stderr.FILE || template.stderr() == CommandTemplate.Stderr.MERGE) {
            redirections.add(template.stderr() == CommandTemplate.Stderr.FILE ? "2> " + stem + ".elog" : "2>&1");
        }
        return redirections.toString();
    }

    /**
     * A line that ends in {@code &}, as in the script that it was copied from, would exit with 0 at once. So bash is
     * made to wait for what such a line started, and to exit with the first failure. Other lines are left alone, since
     * {@code Xvfb & ./model} must not wait for the server.
     */
    static List<String> bashArgv(String bash, String line) {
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
