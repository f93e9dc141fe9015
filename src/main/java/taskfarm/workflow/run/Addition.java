package taskfarm.workflow.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.input.JobLine;
import taskfarm.job.Event;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Recipe;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Owner;
import taskfarm.journal.RunFolder;

/**
 * Lines that were checked and appended to a job file.
 *
 * @param watch null where no run is live
 */
public record Addition(int jobs, int firstLine, @Nullable AddedJobs watch) {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);

    /**
     * A {@link UserError} means that nothing was appended.
     *
     * @param commands whether the lines are shell commands; a run that is on record knows that by itself
     */
    public static Addition of(RunPlace place, NewLines lines, boolean commands, Consumer<String> warnings) {
        if (place.piped()) {
            throw new UserError(place.jobFile() + ": lines can't be added to a pipe; name the run's job file");
        }
        try {
            return add(place, lines, commands, warnings);
        } catch (IOException e) {
            throw new UserError(place.jobFile() + ": can't add to it (" + FarmError.reason(e)
                    + "); check that you may write the file and its folder, and that there is room");
        }
    }

    private static Addition add(RunPlace place, NewLines lines, boolean commands, Consumer<String> warnings)
            throws IOException {
        RunFolder folder = place.requiredFolder();
        folder.checkFormat();
        Owner owner = Owner.latest(folder);
        Path segment = liveSegment(folder, owner);
        Recipe recipe = recipe(segment == null ? folder.segments(folder.latestGeneration()) : List.of(segment));
        boolean runsCommands = recipe != null && recipe.mode() == Recipe.Mode.COMMANDS;
        if (commands && segment != null && !runsCommands) {
            throw new UserError("--commands: the live run was started without it; add `DIRECTORY FILE` lines");
        }
        String launched = recipe == null ? place.launchDirectory() : recipe.launchDirectory();
        List<JobLine> jobs = lines.check(launched, commands || runsCommands, warnings);
        Path file = Raw.path(place.jobPath());
        AddedJobs watch = null;
        if (segment != null) {
            refuseInVain(place, file, owner);
            watch = new AddedJobs(owner, segment, jobs);
        }
        int first = Appender.append(file, lines.texts());
        if (watch != null) {
            watch.appendedAt(first);
        }
        return new Addition(jobs.size(), first + jobs.get(0).number() - 1, watch);
    }

    /** Waits for a master that is just starting: once it has read the file, new lines show in its journal as such. */
    private static @Nullable Path liveSegment(RunFolder folder, Owner owner) throws IOException {
        while (owner.isLive()) {
            Path segment = folder.segment(folder.latestGeneration(), owner.number());
            if (JournalTail.began(segment).isPresent()) {
                return segment;
            }
            Threads.pause(LOOK_AGAIN);
        }
        return null;
    }

    private static @Nullable Recipe recipe(List<Path> segments) throws IOException {
        return segments.isEmpty()
                ? null
                : JournalTail.began(segments.get(segments.size() - 1))
                        .map(Event.Began::recipe)
                        .orElse(null);
    }

    private static void refuseInVain(RunPlace place, Path file, Owner owner) throws IOException {
        if (!Files.exists(file)) {
            throw new UserError(place.jobFile() + ": no such file; name the job file of the live run");
        }
        Optional<String> obstacle = Writers.obstacle(file);
        if (obstacle.isPresent()) {
            throw new UserError(place.jobFile() + ": nothing was added, as " + obstacle.get());
        }
        Optional<String> deaf = new Refusals(owner.mailbox()).find(0, 0);
        if (deaf.isPresent()) {
            throw new UserError(place.jobFile() + ": nothing was added, since the live run takes no more lines: "
                    + deaf.get() + "; start it again with --resume once it has ended");
        }
    }
}
