package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.ExternalCommand;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.UserError;
import taskfarm.workflow.run.RunPlace;

/**
 * Runs a job file here, through a backend or on a remote host. It starts the distribution's own launcher, so it needs
 * neither picocli nor JNA in this JVM, and every option means what it means on the command line. All text is raw.
 *
 * <p>A mistake that is found before the run starts is a {@link UserError}, and any other failure a {@link FarmError}. A run
 * here reports both as it does to a shell: in its output and its exit status.
 *
 * @param home the unpacked distribution
 * @param directory the launch directory, absolute; for {@code sow}, the tree that is copied
 * @param runDir {@code --run-dir}, or null for the default
 * @param words EXECUTABLE and the run's other options
 * @param arguments what follows {@code --}
 */
public record RunOrder(
        String home,
        Map<String, String> environment,
        String directory,
        String jobFile,
        @Nullable String runDir,
        List<String> words,
        List<String> arguments) {
    private static final Duration SUBMIT_LIMIT = Duration.ofHours(1);

    public RunOrder {
        words = List.copyOf(words);
        arguments = List.copyOf(arguments);
    }

    /** Starts the run as a child, and hands on each line of its stdout and stderr, from another thread. */
    public StartedRun startHere(Consumer<String> output) {
        return new LocalRun(this, output);
    }

    /** As {@code scheduler submit}, whose lines the notes get. */
    public SubmittedRun submit(BatchChoices batch, Consumer<String> notes) {
        ExternalCommand.Result result =
                command(submitWords(batch.words())).limit(SUBMIT_LIMIT).run();
        passOn(result, notes);
        result.stdout().lines().forEach(notes);
        return SubmittedRun.latest(place(), environment, notes).orElseThrow();
    }

    public RunPlace place() {
        return RunPlace.of(directory, jobFile, runDir);
    }

    String launcher() {
        return home + "/bin/scheduler";
    }

    /** What follows the launcher for a run with these further options. */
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

    RunOrder withJobFile(String name) {
        return new RunOrder(home, environment, directory, name, runDir, words, arguments);
    }

    ExternalCommand command(List<String> afterLauncher) {
        List<String> all = new ArrayList<>(afterLauncher);
        all.add(0, launcher());
        return ExternalCommand.of(all).environment(environment).in(directory);
    }

    /** Hands on what a command of ours said on stderr, as notes or as the error that it ended with. */
    public static void passOn(ExternalCommand.Result result, Consumer<String> notes) {
        String said = result.stderr().strip().replaceAll("(?m)^scheduler: ", "");
        if (result.status() == ExitStatus.USAGE) {
            throw new UserError(said);
        }
        if (!result.succeeded()) {
            throw new FarmError(said.isEmpty() ? result.complaint() : said);
        }
        said.lines().forEach(notes);
    }
}
