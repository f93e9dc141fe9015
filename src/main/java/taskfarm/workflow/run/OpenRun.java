package taskfarm.workflow.run;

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
    private boolean hasGaps;
    private Bookmark bookmark = Bookmark.START;

    /**
     * Where this master runs.
     *
     * @param resumeCommand the shell line that would continue its work
     * @param succession given the new claim, it returns once the jobs of a master that crashed before are surely dead
     */
    public record Origin(String host, String batchJob, String resumeCommand, Consumer<Claim> succession) {}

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
        } catch (UserError | FarmError e) {
            // A released claim tells the next master that no job is running, whatever came before it.
            run.awaitEarlierJobs();
            run.close();
            throw e;
        }
        run.awaitEarlierJobs();
        return run;
    }

    public RunRequest request() {
        return request;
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

    private void awaitEarlierJobs() {
        if (tenure != null && tenure.claim().crash() != null) {
            origin.succession().accept(tenure.claim());
        }
    }

    private void prepare() {
        RunFolder folder = request.folder();
        if (folder != null
                && (request.resume() || !request.resumesBatchJobs().isEmpty())
                && folder.latestGeneration() > 0) {
            tenure = claim(folder);
            replay(folder);
        }
        Listing listing = new Listing(state, recipe, hasGaps);
        bookmark = request.read(listing, this::warn);
        Long given = request.seedKey(state.began());
        long seedKey = given == null ? ThreadLocalRandom.current().nextLong(KEYS) : given;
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
        listing.warnings(request.place().jobFile()).forEach(this::warn);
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
            hasGaps = replay.hasSkipped();
        }
    }

    /** Returns the folder for the logs of {@code --commands}. */
    private String beginSegment() {
        if (tenure == null) {
            warn(request.doWithoutFolder() + ". The run keeps no journal; give --run-dir to be able to resume it");
            return "";
        }
        RunFolder folder = tenure.folder();
        int generation = resumed() ? resumedGeneration : folder.latestGeneration() + 1;
        journal = tenure.beginSegment(generation);
        if (!request.keepsLogsInFolder()) {
            return "";
        }
        try {
            Files.createDirectories(Raw.path(folder.logs(generation)));
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        return folder.logs(generation);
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
