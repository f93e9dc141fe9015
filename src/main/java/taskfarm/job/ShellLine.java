package taskfarm.job;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Shell;

/**
 * Builds the shell's arguments for a job: those of {@code /bin/sh} under {@code --shell}, where FILE is left for it to
 * expand, and those of bash under {@code --commands}. Both must keep the shell from hiding a failure.
 */
final class ShellLine {
    /** Under {@code -c}, and in a command substitution, bash forgets the jobs that have already ended. */
    private static final String AS_A_SCRIPT = "exec \"$BASH\" \"${@:3}\" /dev/fd/9 9<<<\"exec 9<&-; $1\"$'\\n'\"$2\"";

    private static final String WAIT = "status=$?; shopt -s lastpipe; jobs -p | mapfile -t started;"
            + " for pid in \"${started[@]}\"; do wait \"$pid\" || status=$((status ? status : $?)); done;"
            + " exit \"$status\"";

    private ShellLine() {}

    /**
     * Whether only the shell can name the log. As in NCSA's Scheduler, the log of {@code $CASE/in} is named after what
     * that expands to.
     */
    static boolean namesLogs(CommandTemplate template, Job job) {
        String file = job.file();
        return !template.packsLogs() && (file.contains("$") || file.contains("`") || file.startsWith("~/"));
    }

    /** @param command the program and its arguments, all quoted but FILE */
    static List<String> shArgv(CommandTemplate template, Job job, String command) {
        String file = job.file();
        String logs = namesLogs(template, job) ? openLogs(template, job) : "";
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
    static List<String> bashArgv(String bash, String line, boolean strict) {
        List<String> options = strict ? List.of("-e", "-o", "pipefail") : List.of();
        List<String> argv = new ArrayList<>(8);
        argv.add(bash);
        if (endsInBackground(line)) {
            argv.addAll(List.of("-c", AS_A_SCRIPT, bash, line, WAIT));
            argv.addAll(options);
        } else {
            argv.addAll(options);
            argv.addAll(List.of("-c", "--", line));
        }
        return argv;
    }

    static boolean hasPipe(String line) {
        return line.indexOf('|') >= 0
                && !line.contains("o pipefail")
                && !line.contains("PIPESTATUS")
                && afterPipe(line, true) != null;
    }

    /**
     * Makes bash write to the file where a command before the end of a pipe has failed, other than by SIGPIPE. The line's
     * status stays as it is. So does the way in which bash becomes a line's last program, and so passes on a death by
     * signal: a check is appended only after a pipe, and a trap sees to pipes that other commands follow.
     */
    static String reportingPipes(String line, String file) {
        String afterFirst = Objects.requireNonNull(afterPipe(line, true));
        String afterLast = Patterns.NO_PROGRAM
                .matcher(Objects.requireNonNull(afterPipe(line, false)))
                .replaceAll("");
        // The trap writes only once, and leaves $_ as it was.
        String trap =
                "{ case ${_told-}${PIPESTATUS[*]//141/0} in x*) ;; *[1-9]*' 0') printf %s%.0s \"${_told:=x}\" \"$_\" >"
                        + file + ";; esac; } 2>/dev/null";
        // A line that ends in | must not take the check for the rest of its pipe. The ! makes that a syntax error.
        String check =
                "\n! { _status=$? _pipe=${PIPESTATUS[*]//141/0}; } 2>/dev/null; { case $_pipe in *[1-9]*' 0') printf x >"
                        + file + ";; esac; exit $_status; } 2>/dev/null";
        boolean endsInPipe = !Patterns.FURTHER_COMMAND.matcher(afterLast).find()
                && afterLast.indexOf(')') < 0
                && !line.endsWith("\\")
                && !line.replace("<<<", "").contains("<<");
        return (Patterns.FURTHER_COMMAND.matcher(afterFirst).find() ? "trap " + Shell.quote(trap) + " DEBUG; " : "")
                + line
                + (endsInPipe ? check : "");
    }

    /** What follows the first or last {@code |}, less quoted text; null where there is none. A wrong guess costs only a warning. */
    private static @Nullable String afterPipe(String line, boolean first) {
        String bare = Patterns.QUOTED
                .matcher(line)
                .replaceAll("x")
                .replace("||", ";")
                .replace(">|", ">")
                .replace("|&", "|");
        int pipe = first ? bare.indexOf('|') : bare.lastIndexOf('|');
        return pipe < 0 ? null : bare.substring(pipe + 1);
    }

    private static boolean endsInBackground(String line) {
        return line.indexOf('&') >= 0 && Patterns.AT_END.matcher(line).find();
    }

    /** A class of its own, so that a list without any {@code &} or {@code |} never compiles the patterns. */
    private static final class Patterns {
        static final Pattern QUOTED = Pattern.compile("\\\\.|'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`|\\s#.*");

        /** What may follow a pipe without being a program that bash would become. */
        static final Pattern NO_PROGRAM =
                Pattern.compile("\\$\\([^()]*+\\)|;\\s*+(?:(?:fi|done|exit|echo|true|false)\\b|\\}|$)");

        static final Pattern FURTHER_COMMAND = Pattern.compile(";|(?<![<>])&(?!>)");

        /** Only bash could tell whether this {@code &} is quoted, but where it is there is nothing to wait for. */
        static final Pattern AT_END =
                Pattern.compile("(?<![&|<>\\\\])&(?:[\\s;]++|done\\b|fi\\b|\\})*+(?:#.*)?$", Pattern.DOTALL);
    }
}
