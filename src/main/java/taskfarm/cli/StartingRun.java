package taskfarm.cli;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.PathNames;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Owner;
import taskfarm.journal.RunFolder;
import taskfarm.workflow.run.RunPlace;

/**
 * After {@code scheduler jobs.txt ... &}, a script's next command may be up before the run has claimed its folder. Until
 * then only the process table knows of the run, so this finds one of this user on this host alone.
 */
final class StartingRun {
    private static final Duration LONGEST_START = Duration.ofSeconds(30);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final Set<String> LAUNCHERS = Set.of("scheduler", "run-mpj.sh", Main.class.getName());
    private static final String RUN_DIR = "--run-dir";

    private StartingRun() {}

    /** Returns at once unless a run of this folder has just been launched, and is not live yet. */
    static void await(RunFolder folder) {
        while (folder.whyUnwritable().isEmpty()
                && exists(folder)
                && !Owner.latest(folder).isLive()) {
            Threads.pause(LOOK_AGAIN);
        }
    }

    private static boolean exists(RunFolder folder) {
        try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"))) {
            UserPrincipal user = Files.getOwner(Path.of("/proc/self"));
            for (Path process : processes) {
                if (Character.isDigit(String.valueOf(process.getFileName()).charAt(0))
                        && starts(process, user, folder)) {
                    return true;
                }
            }
            return false;
        } catch (IOException | DirectoryIteratorException hidden) {
            return false;
        }
    }

    private static boolean starts(Path process, UserPrincipal user, RunFolder folder) {
        try {
            if (!Files.getOwner(process).equals(user)) {
                return false;
            }
            List<String> words = runWords(Raw.of(Files.readAllBytes(process.resolve("cmdline"))));
            return !words.isEmpty()
                    && names(words, Raw.of(Files.readSymbolicLink(process.resolve("cwd"))), folder)
                    && isYoung(Long.parseLong(String.valueOf(process.getFileName())));
        } catch (IOException | UserError goneOrMistaken) {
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

    private static boolean isYoung(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().startInstant())
                .filter(start -> Duration.between(start, Instant.now()).abs().compareTo(LONGEST_START) < 0)
                .isPresent();
    }
}
