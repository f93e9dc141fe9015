package taskfarm.cli;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import taskfarm.job.CommandTemplate;
import taskfarm.os.Installation;
import taskfarm.os.Shell;
import taskfarm.os.ThisProcess;

/** A command that is about running jobs, and so takes {@code -- ARG...} for their executable. */
abstract class JobsCommand implements Callable<Integer> {
    /** The words after {@code --}. */
    List<String> arguments = List.of();

    private List<String> own = List.of();

    /** Returns the words before {@code --}, which are the command's own. */
    List<String> take(List<String> words) {
        int dashes = words.indexOf("--");
        own = dashes < 0 ? words : words.subList(0, dashes);
        arguments = dashes < 0 ? List.of() : words.subList(dashes + 1, words.size());
        return own;
    }

    /** A piped list of commands has to keep its logs somewhere, so it gets a run folder in the launch directory. */
    void nameFolderOfPipedCommands(RunOptions options) {
        boolean keepsLogs = !options.noStdout || options.stderr == CommandTemplate.Stderr.FILE;
        if ((options.commands || options.packLogs)
                && keepsLogs
                && !options.resume
                && options.location.paths().folder() == null) {
            String folder = "scheduler-"
                    + DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT)
                            .format(LocalDateTime.now(ZoneId.systemDefault()))
                    + "-" + ThisProcess.pid() + ".run";
            options.location.runDir = folder;
            own = Stream.concat(own.stream(), Stream.of("--run-dir", folder)).toList();
            Console.say("the logs of this piped list go to " + folder + "/logs/1, and `scheduler log " + folder
                    + "` prints them");
        }
    }

    /** This command as a shell line. The subcommand is empty for a run. */
    String shellLine(String subcommand) {
        return shellLine(subcommand, own);
    }

    /** The line that runs all the jobs that this command leaves, to be pasted in any directory. */
    String resumeCommand(String subcommand, boolean addResume) {
        List<String> options = SelectionOptions.removedFrom(own);
        if (addResume) {
            options.add("--resume");
        }
        return "cd " + Shell.quote(ThisProcess.directory()) + " && " + shellLine(subcommand, options);
    }

    private String shellLine(String subcommand, List<String> options) {
        return Installation.shellLine(words(subcommand, options), ThisProcess.environment());
    }

    /** This command's words, with a word before them. */
    List<String> wordsAfter(String first) {
        return words(first, own);
    }

    private List<String> words(String first, List<String> options) {
        List<String> words = new ArrayList<>(first.isEmpty() ? List.of() : List.of(first));
        words.addAll(options);
        if (!arguments.isEmpty()) {
            words.add("--");
            words.addAll(arguments);
        }
        return words;
    }
}
