package taskfarm.workflow;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.input.Bookmark;
import taskfarm.job.Event;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Recipe;
import taskfarm.job.UserError;
import taskfarm.journal.Claim;
import taskfarm.journal.Journal;
import taskfarm.journal.Owner;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.journal.Tenure;
import taskfarm.schedule.RunState;

/** A run that is ready for its master: the folder is claimed, and the journal and the state hold today's list. */
public final class OpenRun implements AutoCloseable {
    /** Keys stay exact in any JSON reader. */
    private static final long KEYS = 1L << 53;

    private final RunRequest request;
    private final Origin origin;
    private final Consumer<String> notes;
    private RunState state = new RunState();
    private Recipe recipe;
    private Journal journal = Journal.NONE;
    private @Nullable Tenure tenure;
    private int resumedGeneration;
    private Bookmark bookmark = Bookmark.START;

    /** Where this master runs, and the shell line that would continue its work. */
    public record Origin(String host, String batchJob, String resumeCommand) {}

    private OpenRun(RunRequest request, Origin origin, Consumer<String> notes) {
        this.request = request;
        this.origin = origin;
        this.notes = notes;
        this.recipe = request.recipe();
    }

    /** A mistake in the job file leaves the journal as it was. */
    public static OpenRun open(RunRequest request, Origin origin, Consumer<String> notes) {
        OpenRun run = new OpenRun(request, origin, notes);
        try {
            run.prepare();
            return run;
        } catch (UserError | FarmError e) {
            run.close();
            throw e;
        }
    }

    public RunState state() {
        return state;
    }

    public Recipe recipe() {
        return recipe;
    }

    public Journal journal() {
        return journal;
    }

    /** Null where the run goes on without a run folder. */
    public @Nullable Tenure tenure() {
        return tenure;
    }

    public boolean resumed() {
        return resumedGeneration > 0;
    }

    /** How much of the job file the list holds. */
    Bookmark bookmark() {
        return bookmark;
    }

    @Override
    public void close() {
        if (tenure != null) {
            tenure.close();
        }
    }

    private void prepare() {
        RunFolder folder = request.resume()
                ? request.place().requiredFolder()
                : request.place().folder();
        if (folder != null
                && (request.resume() || !request.resumesBatchJobs().isEmpty())
                && folder.latestGeneration() > 0) {
            tenure = claim(folder);
            replay(folder);
        }
        Listing listing = new Listing(state, recipe);
        bookmark = request.read(listing, this::warn);
        long seedKey = seedKey();
        if (tenure == null) {
            tenure = claimIfPossible(folder);
        }
        if (resumed()) {
            notes.accept("resuming: " + listing.changes().describe());
        }
        recipe = recipe.inGeneration(beginSegment(), seedKey);
        String resume = tenure == null ? "" : origin.resumeCommand();
        Event began = new Event.Began(
                Instant.ofEpochMilli(System.currentTimeMillis()), recipe, origin.host(), origin.batchJob(), resume);
        record(began);
        listing.record(this::record);
        record(began);
        journal.commit();
        SharedLogs.warnings(state, recipe, request.place().jobFile()).forEach(this::warn);
    }

    private void replay(RunFolder folder) {
        int generation = folder.latestGeneration();
        RunState earlier = new RunState();
        Replay replay = new Replay(folder, generation, earlier::apply, this::warn);
        replay.read();
        replay.finish();
        Event.Began last = earlier.began();
        if (request.resume() || (last != null && request.resumesBatchJobs().contains(last.batchJob()))) {
            state = earlier;
            resumedGeneration = generation;
        }
    }

    private long seedKey() {
        Event.Began earlier = state.began();
        Long given = request.seed();
        if (earlier == null) {
            return given == null ? ThreadLocalRandom.current().nextLong(KEYS) : given;
        }
        long key = earlier.recipe().seedKey();
        if (given != null && given != key) {
            throw new UserError("--seed: the run that is being resumed has the key " + key
                    + ", and its jobs keep their seeds; leave out --seed, or start afresh without --resume");
        }
        return key;
    }

    /** Returns the folder for the logs of {@code --commands}. */
    private String beginSegment() {
        boolean needsLogs = recipe.mode() == Recipe.Mode.COMMANDS
                && (recipe.keepsStdout() || recipe.stderr() == Recipe.Stderr.FILE);
        if (tenure == null) {
            if (needsLogs) {
                throw new UserError("--commands keeps its logs in the run folder, and there is none; give --run-dir"
                        + " or -nostdout");
            }
            warn("this run keeps no journal, as " + whyNoFolder() + "; give --run-dir to be able to resume it");
            return "";
        }
        RunFolder folder = tenure.folder();
        int generation = resumed() ? resumedGeneration : folder.latestGeneration() + 1;
        journal = tenure.beginSegment(generation);
        try {
            if (needsLogs) {
                Files.createDirectories(Raw.path(folder.logs(generation)));
            }
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        return needsLogs ? folder.logs(generation) : "";
    }

    private String whyNoFolder() {
        RunFolder folder = request.place().folder();
        return folder == null ? "its list is piped" : folder.name() + " " + folder.whyUnwritable();
    }

    private @Nullable Tenure claimIfPossible(@Nullable RunFolder folder) {
        if (folder == null) {
            return null;
        }
        if (request.needsFolder() || folder.whyUnwritable().isEmpty()) {
            return claim(folder);
        }
        // Another user's run of this list would have its logs overwritten.
        if (Files.isReadable(folder.path())) {
            Claim.refuseIfLive(folder, Owner.latest(folder));
        }
        return null;
    }

    private Tenure claim(RunFolder folder) {
        try {
            return new Tenure(
                    folder, Claim.take(folder, origin.host(), origin.batchJob(), request.hostTimeout(), notes));
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
    }

    private void record(Event event) {
        journal.append(event);
        state.apply(event);
    }

    private void warn(String warning) {
        notes.accept("warning: " + warning);
    }

    private static FarmError unwritable(RunFolder folder, IOException cause) {
        String why = folder.whyUnwritable();
        return new FarmError(
                folder.name()
                        + (why.isEmpty()
                                ? ": can't write the run folder (" + FarmError.reason(cause) + "); make room, or"
                                : ": the run folder " + why + "; mend that, or")
                        + " choose another with --run-dir",
                cause);
    }
}
