package taskfarm.input;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.StringTokenizer;

/**
 * Notices lines of a {@code --commands} list that were written for a shell script or another farm, and would run here
 * with another meaning. They may be meant, so each habit gets one warning. A million ordinary lines meet no pattern.
 */
final class ForeignHabits {
    private static final String TASK_NUMBER = "$SCHEDULER_JOB, or give each line its own with env=";

    private static final Map<String, String> OUR_VARIABLES = Map.ofEntries(
            Map.entry("LAUNCHER_JID", TASK_NUMBER),
            Map.entry("PYLAUNCHER_ID", TASK_NUMBER),
            Map.entry("DISBATCH_TASKID", TASK_NUMBER),
            Map.entry("DISBATCH_REPEAT_INDEX", TASK_NUMBER),
            Map.entry("PARALLEL_SEQ", TASK_NUMBER),
            Map.entry("HQ_TASK_ID", TASK_NUMBER),
            Map.entry("SLURM_ARRAY_TASK_ID", TASK_NUMBER),
            Map.entry("PBS_ARRAY_INDEX", TASK_NUMBER),
            Map.entry("PBS_ARRAYID", TASK_NUMBER),
            Map.entry("SGE_TASK_ID", TASK_NUMBER),
            Map.entry("LSB_JOBINDEX", TASK_NUMBER),
            Map.entry("LAUNCHER_TSK_ID", "$SCHEDULER_WORKER"),
            Map.entry("PARALLEL_JOBSLOT", "$SCHEDULER_WORKER"),
            Map.entry("SLURM_PROCID", "$SCHEDULER_WORKER"),
            Map.entry("SLURM_CPUS_PER_TASK", "$SCHEDULER_CORES"),
            Map.entry("SLURM_CPUS_ON_NODE", "$SCHEDULER_CORES"),
            Map.entry("SLURM_NTASKS", "$SCHEDULER_CORES"),
            Map.entry("NSLOTS", "$SCHEDULER_CORES"),
            Map.entry("NCPUS", "$SCHEDULER_CORES"));

    private static final List<String> OF_EACH_RANK = List.of("SLURM_PROCID", "SLURM_NTASKS");
    private static final List<String> OF_ONE_SHELL = List.of(
            "cd ",
            "export ",
            "source ",
            ". ",
            "module ",
            "ml ",
            "conda activate",
            "set ",
            "ulimit ",
            "umask ",
            "unset ",
            "pushd ");

    private final Map<String, String> byHabit = new LinkedHashMap<>();

    /** Each starts with a line's number. */
    Collection<String> warnings() {
        return byHabit.values();
    }

    void seeComment(String line, int number) {
        String comment = line.strip();
        if (comment.startsWith("#DISBATCH")) {
            String remedy = comment.contains("BARRIER")
                    ? "give the jobs above it a name=, and those below an after= with that name"
                    : comment.contains("PERENGINE") ? "use --host-setup" : "write out what it stands for on each line";
            warn(
                    comment.replaceFirst("(#\\w+\\s+\\w+).*", "$1"),
                    number,
                    "`" + comment + "` is only a comment here; " + remedy);
        } else if (comment.startsWith("#SBATCH") || comment.startsWith("#PBS")) {
            warn(
                    "script",
                    number,
                    "this looks like a batch script, but each of its lines runs as a job of its own; `scheduler convert` makes a list of a job array's script");
        }
    }

    void see(CommandSyntax.Command command) {
        String text = command.text();
        int number = command.number();
        if (text.indexOf('$') >= 0) {
            seeVariables(command);
        }
        if (Character.isWhitespace(text.charAt(text.length() - 1))
                && text.stripTrailing().endsWith("\\")) {
            warn(
                    "backslash",
                    number,
                    "a blank follows the last backslash, so the next line is a job of its own; remove the blank to join them");
        }
        if (Character.isDigit(text.charAt(0)) && text.matches("(?s)\\d+,.*")) {
            String cores = text.substring(0, text.indexOf(','));
            warn(
                    "pylauncher",
                    number,
                    "bash takes `" + cores
                            + ",` for part of the program's name; for a number of cores, start the line with `cores="
                            + cores + " -- `");
        } else if (!Settings.keyOf(text).isEmpty()) {
            seeAssignments(text, number);
        }
        for (int i = 0; i < OF_ONE_SHELL.size(); i++) {
            if (text.startsWith(OF_ONE_SHELL.get(i)) && isAlone(text)) {
                warnOfLoneLine(text, number);
            }
        }
    }

    private void seeAssignments(String text, int number) {
        if (byHabit.containsKey("settings") && byHabit.containsKey("lone")) {
            return;
        }
        StringJoiner settings = new StringJoiner(" ");
        for (StringTokenizer words = new StringTokenizer(text); words.hasMoreTokens(); ) {
            String word = words.nextToken();
            String key = Settings.keyOf(word);
            if (word.chars().anyMatch(c -> "$`;&|'\"(".indexOf(c) >= 0) && !key.isEmpty()) {
                return;
            } else if (key.isEmpty()) {
                if (settings.length() > 0) {
                    warn(
                            "settings",
                            number,
                            "to bash `" + settings + "` only sets variables; for settings of the job, write `"
                                    + settings + " -- " + word + " ...`");
                }
                return;
            } else if (Settings.KEYS.contains(key)
                    && word.startsWith(key)
                    && !text.contains("$" + key)
                    && !text.contains("${" + key)) {
                settings.add(word);
            }
        }
        warnOfLoneLine(text, number);
    }

    private void seeVariables(CommandSyntax.Command command) {
        String text = command.text();
        for (int dollar = text.indexOf('$'); dollar >= 0; dollar = text.indexOf('$', dollar + 1)) {
            int start = dollar + 1;
            while (start < text.length() && "{(".indexOf(text.charAt(start)) >= 0) {
                start++;
            }
            int end = start;
            while (end < text.length() && (Character.isLetterOrDigit(text.charAt(end)) || text.charAt(end) == '_')) {
                end++;
            }
            String variable = text.substring(start, end);
            String ours = OUR_VARIABLES.get(variable);
            if (ours != null
                    && !byHabit.containsKey(variable)
                    && !text.contains(variable + "=")
                    && !(OF_EACH_RANK.contains(variable)
                            && command.settings().stream().anyMatch(setting -> Settings.keyOf(setting.text())
                                    .equals("ranks")))
                    && command.settings().stream()
                            .noneMatch(setting -> setting.text().contains("=" + variable + "="))) {
                warn(
                        variable,
                        command.number(),
                        "$" + variable + " is empty here, or the same for all jobs; use " + ours);
            }
        }
    }

    private void warnOfLoneLine(String text, int number) {
        warn(
                "lone",
                number,
                "`" + text.strip()
                        + "` does nothing for later lines, as each runs in a shell of its own; put it before each command with &&, or run it before the farm");
    }

    private static boolean isAlone(String text) {
        return text.stripTrailing()
                .chars()
                .limit(text.stripTrailing().length() - 1L)
                .noneMatch(c -> ";&|>".indexOf(c) >= 0);
    }

    private void warn(String habit, int number, String text) {
        byHabit.putIfAbsent(habit, number + ": " + text);
    }
}
