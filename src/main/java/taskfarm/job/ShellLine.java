package taskfarm.job;

import java.util.List;
import java.util.StringJoiner;
import taskfarm.os.Shell;

/** What {@code /bin/sh} is told under {@code --shell}, where FILE is left for it to expand. */
final class ShellLine {
    private ShellLine() {}

    /** As in the original, the log of {@code $CASE/in} is named after what that expands to. */
    static boolean namesLogs(String file) {
        return file.contains("$") || file.contains("`") || file.startsWith("~/");
    }

    /** @param command the program and its arguments, all quoted but FILE */
    static List<String> argv(CommandTemplate template, Job job, String command) {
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
}
