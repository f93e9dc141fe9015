package taskfarm.state;

import java.util.List;
import java.util.Locale;
import java.util.StringTokenizer;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.os.PathNames;

/**
 * What a failed job said, less what differs from job to job. Six jobs that exit with 1 may have three different
 * troubles, while "cannot open /data/7.in" and "cannot open /data/8.in" are the same one.
 */
final class FailureMessage {
    private static final int LONGEST = 200;
    private static final int LONGEST_EXTENSION = 5;

    /** The last line is often only "Execution halted" or part of a stack, so one with such a word is preferred. */
    private static final List<String> TELLING_WORDS = List.of(
            "error",
            "fatal",
            "exception",
            "fail",
            "cannot",
            "can't",
            "could not",
            "unable",
            "denied",
            "not found",
            "no such");

    private FailureMessage() {}

    /** Empty where the farm ended the job, as its last words then say nothing of the cause. */
    static String of(Job job, Outcome outcome) {
        if (outcome.cause() != Cause.EXIT && outcome.cause() != Cause.SIGNAL) {
            return "";
        }
        boolean onStdout = outcome.cause() == Cause.EXIT && outcome.stderrTail().isBlank();
        String line = tellingLine(onStdout ? outcome.stdoutTail() : outcome.stderrTail());
        StringBuilder message = new StringBuilder();
        for (StringTokenizer words = new StringTokenizer(line, " \t:;,=()[]{}<>'\"`");
                words.hasMoreTokens() && message.length() < LONGEST; ) {
            String word = words.nextToken();
            if (!varies(word, job)) {
                message.append(' ').append(word);
            }
        }
        return message.toString();
    }

    /** The reason, but of a file that it names only the extension, which jobs tend to share, and of a prerequisite nothing. */
    static String kindOfReason(Outcome outcome) {
        String reason = outcome.reason();
        if (reason.startsWith(Event.Refused.PREREQUISITE)) {
            return Event.Refused.PREREQUISITE;
        }
        int name = outcome.cause() == Cause.MISSING_OUTPUT || outcome.cause() == Cause.CANNOT_START
                ? reason.indexOf(": `")
                : -1;
        int end = reason.lastIndexOf('`');
        if (name < 0 || end < name + 3) {
            return reason;
        }
        int dot = reason.lastIndexOf('.', end);
        boolean hasExtension = dot > name && end - dot <= LONGEST_EXTENSION + 1;
        return reason.substring(0, name) + reason.substring(hasExtension ? dot : end);
    }

    private static String tellingLine(String tail) {
        String last = "";
        String telling = "";
        for (StringTokenizer lines = new StringTokenizer(tail, "\r\n"); lines.hasMoreTokens(); ) {
            String line = lines.nextToken();
            // These say of every failure in the same words that a task has failed.
            if (line.isBlank() || line.startsWith("srun:") || line.startsWith("mpirun") || line.startsWith("-----")) {
                continue;
            }
            last = line;
            String lowerCase = line.toLowerCase(Locale.ROOT);
            for (String word : TELLING_WORDS) {
                telling = lowerCase.contains(word) ? line : telling;
            }
        }
        return telling.isEmpty() ? last : telling;
    }

    /** Whether the word holds a number, is a path or a file's name, or is one of the job's own. */
    private static boolean varies(String word, Job job) {
        for (int i = 0; i < word.length(); i++) {
            if (Character.isDigit(word.charAt(i)) || word.charAt(i) == '/') {
                return true;
            }
        }
        String bare = word.endsWith(".") ? word.substring(0, word.length() - 1) : word;
        int dot = bare.lastIndexOf('.');
        return (dot > 0 && bare.length() - dot <= LONGEST_EXTENSION + 1)
                || bare.equals(job.file())
                || bare.equals(PathNames.lastPart(job.directory()))
                || (!job.isCommand() && job.arguments().contains(bare));
    }
}
