package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.ExternalCommand;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.protocol.NoticeRecords;

/**
 * Runs a job file here, through a backend or on a remote host. It starts the distribution's own {@code bin/scheduler},
 * so it needs neither picocli nor JNA in this JVM, and every option means what it means on the command line. All text
 * is raw.
 *
 * <p>A mistake that is found before the run starts is a {@link UserError}, and any other failure a {@link FarmError}. A
 * run on this host reports both in its last lines and its exit status.
 *
 * @param home the unpacked distribution
 * @param directory the launch directory, absolute; for {@code sow}, the tree that is copied
 * @param runDir {@code --run-dir}, or null for the default
 * @param words EXECUTABLE and the run's other options
 * @param arguments what follows {@code --}
 */
public record RunLauncher(
        String home,
        Map<String, String> environment,
        String directory,
        String jobFile,
        @Nullable String runDir,
        List<String> words,
        List<String> arguments) {
    private static final Duration SUBMIT_LIMIT = Duration.ofHours(1);

    public RunLauncher {
        words = List.copyOf(words);
        arguments = List.copyOf(arguments);
    }

    /** Starts the run as a child. The notices are called from another thread. */
    public LaunchedRun startHere(Notices notices) {
        return new LocalRun(this, notices);
    }

    /** Runs {@code scheduler submit}, and passes the lines that it prints to the notices. */
    public SubmittedRun submit(BatchSettings batch, Notices notices) {
        ExternalCommand.Result result =
                command(submitWords(batch.words())).limit(SUBMIT_LIMIT).run();
        passOn(result, notices, notices::note);
        return new SubmittedRun(paths(), SubmissionFiles.latest(paths().requiredFolder()), environment, notices);
    }

    public RunPaths paths() {
        return RunPaths.of(directory, jobFile, runDir);
    }

    String schedulerPath() {
        return home + "/bin/scheduler";
    }

    /** The arguments of {@code bin/scheduler} for a run with these further options. */
    List<String> runWords(List<String> options) {
        List<String> all = new ArrayList<>(location());
        all.addAll(words);
        all.addAll(options);
        if (!arguments.isEmpty()) {
            all.add("--");
            all.addAll(arguments);
        }
        return all;
    }

    public List<String> submitWords(List<String> options) {
        List<String> all = runWords(options);
        all.add(0, "submit");
        return all;
    }

    /** JOBFILE and {@code --run-dir}. A bare name might be taken for a command or an option. */
    private List<String> location() {
        String name = jobFile.matches("[a-z]+|-.+") ? "./" + jobFile : jobFile;
        return runDir == null ? List.of(name) : List.of(name, "--run-dir=" + runDir);
    }

    RunLauncher withJobFile(String name) {
        return new RunLauncher(home, environment, directory, name, runDir, words, arguments);
    }

    ExternalCommand command(List<String> afterLauncher) {
        List<String> all = new ArrayList<>(afterLauncher);
        all.addAll(0, List.of(schedulerPath(), NoticeRecords.OPTION));
        return ExternalCommand.of(all).environment(environment).in(directory);
    }

    /** Relays the {@link NoticeRecords} that a {@code scheduler} command printed, and throws its error if it failed. */
    public static void passOn(ExternalCommand.Result result, Notices notices, Consumer<String> answer) {
        List<String> errors = new ArrayList<>();
        byte[] records = Raw.bytes(result.stdout());
        NoticeRecords.scanner((kind, text) -> {
                    switch (kind) {
                        case ANSWER -> text.lines().forEach(answer);
                        case NOTE -> notices.note(text);
                        case WARNING -> notices.warn(text);
                        case ERROR -> errors.add(text);
                    }
                })
                .feed(records, 0, records.length);
        if (!result.succeeded()) {
            // Without a record, it failed before the JVM was up, or it is the copy of an earlier release.
            String reason = errors.isEmpty() ? result.complaint() : String.join("\n", errors);
            throw result.status() == ExitStatus.USAGE ? new UserError(reason) : new FarmError(reason);
        }
    }
}
