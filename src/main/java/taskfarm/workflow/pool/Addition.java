package taskfarm.workflow.pool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.client.PhaseDetector;
import taskfarm.client.RunHandle;
import taskfarm.input.JobFile;
import taskfarm.input.JobLine;
import taskfarm.input.JobSyntax;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Needs;
import taskfarm.joblist.JobFilePermissions;
import taskfarm.journal.JournalReader;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RefusedLines;
import taskfarm.journal.RunFolder;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.os.UserError;

/**
 * Lines that were checked and appended to a job file.
 *
 * @param watch null where no run is live
 */
public record Addition(int jobs, int firstLine, @Nullable AddedJobs watch) {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    /**
     * A {@link UserError} means that nothing was appended.
     *
     * @param commands whether the lines are shell commands; a run that is on record knows that by itself
     */
    public static Addition of(
            RunPaths paths, RunHandle run, NewLines lines, boolean commands, Consumer<String> warnings) {
        List<JobLine> jobs = lines.check(syntax(paths, run, commands), warnings);
        try {
            Path segment = liveSegment(paths.requiredFolder(), run.detector());
            AddedJobs watch = segment == null ? null : new AddedJobs(run, segment, jobs);
            int first = append(paths, run, lines.texts());
            if (watch != null) {
                watch.appendedAt(first);
            }
            return new Addition(jobs.size(), first + jobs.get(0).number() - 1, watch);
        } catch (IOException e) {
            throw unwritable(paths, e);
        }
    }

    /** How the run that is live, queued or on record reads its lines. */
    static JobSyntax syntax(RunPaths paths, RunHandle run, boolean commands) {
        RunFolder folder = paths.requiredFolder();
        folder.checkFormat();
        Path segment = liveSegment(folder, run.detector());
        CommandTemplate template =
                template(segment == null ? folder.segments(folder.latestGeneration()) : List.of(segment));
        String submitted = segment == null ? submittedMode(folder) : "";
        boolean runsCommands = submitted.isEmpty()
                ? template != null && template.mode() == CommandTemplate.Mode.COMMANDS
                : submitted.equals(CommandTemplate.Mode.COMMANDS.name());
        if (commands && segment != null && !runsCommands) {
            throw new UserError("--commands: the live run was started without it; add `DIRECTORY FILE` lines");
        }
        return JobFile.syntax(
                template == null ? paths.launchDirectory() : template.launchDirectory(),
                commands || runsCommands,
                Needs.NONE);
    }

    /** Returns the number of the first of the lines, which have been checked. */
    static int append(RunPaths paths, RunHandle run, List<String> texts) {
        Path file = Raw.path(paths.jobPath());
        try {
            if (run.detector().ofMaster().hasMaster()) {
                requireTakesLines(paths, file, run.mailbox());
            }
            return Appender.append(file, texts);
        } catch (IOException e) {
            throw unwritable(paths, e);
        }
    }

    private static UserError unwritable(RunPaths paths, IOException cause) {
        return new UserError(paths.jobFile() + ": can't add to it (" + FarmError.reason(cause)
                + "); check that you may write the file and its folder, and that there is room");
    }

    /** Waits for a master that is just starting: once it has read the file, new lines show in its journal as such. */
    private static @Nullable Path liveSegment(RunFolder folder, PhaseDetector detector) {
        while (detector.ofMaster().hasMaster()) {
            Path segment = folder.segment(folder.latestGeneration(), detector.master());
            if (folder.latestWriter() == detector.master()
                    && JournalReader.began(segment).isPresent()) {
                return segment;
            }
            Threads.pause(POLL_INTERVAL);
        }
        return null;
    }

    /** The command mode of a submission whose master has yet to write a journal; empty where there is none. */
    private static String submittedMode(RunFolder folder) {
        SubmissionFiles files = SubmissionFiles.latest(folder);
        return files.submission()
                .filter(submission -> submission.masterBefore() >= folder.latestWriter()
                        && files.end().isEmpty())
                .map(SubmissionFiles.Submission::mode)
                .orElse("");
    }

    private static @Nullable CommandTemplate template(List<Path> segments) {
        return segments.isEmpty()
                ? null
                : JournalReader.began(segments.get(segments.size() - 1))
                        .map(Event.Began::template)
                        .orElse(null);
    }

    private static void requireTakesLines(RunPaths paths, Path file, Mailbox mailbox) throws IOException {
        if (!Files.exists(file)) {
            throw new UserError(paths.jobFile() + ": no such file; name the job file of the live run");
        }
        Optional<String> obstacle = JobFilePermissions.whyUnsafe(file);
        if (obstacle.isPresent()) {
            throw new UserError(paths.jobFile() + ": nothing was added, as " + obstacle.get());
        }
        Optional<String> refusal = new RefusedLines(mailbox).find(0, 0);
        if (refusal.isPresent()) {
            throw new UserError(paths.jobFile() + ": nothing was added, since the live run takes no more lines: "
                    + refusal.get() + "; start it again with --resume once it has ended");
        }
    }
}
