package taskfarm.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.PathNames;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Owner;
import taskfarm.journal.ProcEntry;
import taskfarm.journal.RunFolder;
import taskfarm.workflow.run.RunPlace;

/**
 * After {@code scheduler jobs.txt ... &}, a script's next command may be up before the run has claimed its folder. Until
 * then only the process table knows of the run, so this finds one of this user on this host alone.
 */
final class StartingRun {
    private static final Duration LONGEST_START = Duration.ofSeconds(30);
    /** A start, and the default lease of a master that crashed. */
    private static final Duration LONGEST_TAKEOVER = LONGEST_START.plusMinutes(2);

    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final Set<String> LAUNCHERS = Set.of("scheduler", "run-mpj.sh", Main.class.getName());
    private static final String RUN_DIR = "--run-dir";

    private StartingRun() {}

    /** Returns at once unless a run of this folder has just been launched, and has not claimed it yet. */
    static void await(RunFolder folder) {
        if (!folder.whyUnwritable().isEmpty()) {
            return;
        }
        Owner last = Owner.latest(folder);
        long lastPid = last.pidHere();
        // The jobs of a live master here may be stuck on a hung mount, and then their command lines can't be read.
        if (lastPid != 0 && last.isLive()) {
            return;
        }
        Duration patience = lastPid != 0 || last.isReleased() ? LONGEST_START : LONGEST_TAKEOVER;
        List<ProcEntry> starting = find(folder, patience);
        starting.removeIf(process -> process.pid() == lastPid); // It may still be on its way out.
        long asked = System.nanoTime();
        if (starting.isEmpty() || last.isLive()) {
            return;
        }
        while (!starting.isEmpty()
                && folder.latestMaster() == last.number()
                && System.nanoTime() - asked < patience.toNanos()) {
            Threads.pause(LOOK_AGAIN);
            starting.removeIf(ProcEntry::hasEnded);
        }
    }

    private static List<ProcEntry> find(RunFolder folder, Duration oldest) {
        List<ProcEntry> found = new ArrayList<>();
        for (ProcEntry process : ProcEntry.ownYoungerThan(oldest)) {
            if (starts(process, folder)) {
                found.add(process);
            }
        }
        return found;
    }

    private static boolean starts(ProcEntry process, RunFolder folder) {
        try {
            String commandLine = process.commandLine();
            List<String> words = runWords(commandLine);
            return !words.isEmpty() && names(words, process.directory(), folder) && !isOfCaller(commandLine);
        } catch (IOException | UserError goneOrMistaken) {
            return false;
        }
    }

    /** A script that calls this command may have a run's words for its arguments, and so then have its subshells. */
    private static boolean isOfCaller(String commandLine) {
        try {
            for (ProcEntry caller = ProcEntry.self(); caller.parent() > 0; ) {
                caller = ProcEntry.of(caller.parent());
                if (caller.commandLine().equals(commandLine)) {
                    return true;
                }
            }
            return false;
        } catch (IOException hidden) {
            return false;
        }
    }

    /** A run's own words, up to {@code --}; empty for any other command line. */
    private static List<String> runWords(String commandLine) {
        List<String> words = List.of(commandLine.split("\0", -1));
        int end = words.contains("--") ? words.indexOf("--") : words.size();
        for (int first = 1; first < end; first++) {
            if (LAUNCHERS.contains(PathNames.lastPart(words.get(first - 1)))) {
                return Subcommands.NAMES.contains(words.get(first)) ? List.of() : words.subList(first, end);
            }
        }
        return List.of();
    }

    /** Any word may be JOBFILE: only picocli can tell it from an option's value. */
    private static boolean names(List<String> words, String directory, RunFolder folder) {
        String runDir = runDir(words);
        for (String word : words) {
            RunFolder named =
                    word.isEmpty() ? null : RunPlace.of(directory, word, runDir).folder();
            if (named != null && PathNames.normalize(named.name()).equals(PathNames.normalize(folder.name()))) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable String runDir(List<String> words) {
        for (int i = words.size() - 1; i >= 0; i--) {
            if (words.get(i).startsWith(RUN_DIR + "=")) {
                return words.get(i).substring(RUN_DIR.length() + 1);
            }
            if (i > 0 && words.get(i - 1).equals(RUN_DIR)) {
                return words.get(i);
            }
        }
        return null;
    }
}
