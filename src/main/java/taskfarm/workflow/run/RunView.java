package taskfarm.workflow.run;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.PathNames;
import taskfarm.job.Recipe;
import taskfarm.job.UserError;
import taskfarm.journal.Owner;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.report.Phase;
import taskfarm.report.Status;
import taskfarm.schedule.RunState;

/** The latest generation of a run folder as an onlooker sees it, during the run or after. It writes nothing. */
public final class RunView {
    private final RunFolder folder;
    private final String jobFolder;
    private final Consumer<Event> events;
    private final Consumer<String> warnings;
    private RunState state = new RunState();
    private Owner owner;
    private Replay replay;
    private @Nullable SharedLogs sharedLogs;
    private int generation;
    private boolean live;

    private RunView(RunFolder folder, String jobFolder, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.jobFolder = jobFolder;
        this.events = events;
        this.warnings = warnings;
        this.owner = Owner.latest(folder);
        this.replay = new Replay(folder, 0, events, warnings);
    }

    /**
     * Replays what there is.
     *
     * @param jobFolder where the job file is today; empty for a piped list
     * @param events is given each event too, after the state
     */
    public static RunView open(RunFolder folder, String jobFolder, Consumer<Event> events, Consumer<String> warnings) {
        RunView view = new RunView(folder, jobFolder, events, warnings);
        view.refresh();
        if (view.generation == 0 && !view.live) {
            throw new UserError(
                    folder.name() + ": no run is recorded there; run the jobs first, or name their --run-dir");
        }
        return view;
    }

    /** The run of this job file. */
    public static RunView open(RunPlace place, Consumer<Event> events, Consumer<String> warnings) {
        return open(place.requiredFolder(), place.piped() ? "" : place.jobFolder(), events, warnings);
    }

    /** Reads what is new. After a new generation has begun, {@link #state} is another object. */
    public void refresh() {
        // That can take seconds, and a master that came meanwhile must not pass for dead.
        do {
            read();
        } while (!live && owner.number() != folder.latestMaster());
    }

    private void read() {
        if (owner.number() != folder.latestMaster()) {
            owner = Owner.latest(folder);
        }
        // Asked first, so that a master that ends meanwhile is not mistaken for one that died.
        boolean wasLive = live;
        live = owner.isLive();
        int latest = folder.latestGeneration();
        if (latest != generation || (live && !wasLive)) {
            generation = latest;
            state = new RunState();
            replay = new Replay(folder, generation, this::apply, warnings);
        }
        replay.read();
        if (live) {
            replay.reportDamage();
        } else {
            replay.finish();
            state.abandon();
        }
    }

    public RunState state() {
        return state;
    }

    /** As the journal alone tells it. */
    public Status status() {
        return new Status(state, Phase.of(state, live), Instant.now());
    }

    public RunFolder folder() {
        return folder;
    }

    public int generation() {
        return generation;
    }

    /** Whether a master is up. */
    public boolean live() {
        return live;
    }

    public Owner owner() {
        return owner;
    }

    /** The job's directory today, even where the tree has moved. */
    public String directoryOf(Job job) {
        Event.Began began = state.began();
        return PathNames.resolve(
                jobFolder.isEmpty() && began != null ? began.recipe().jobFolder() : jobFolder, job.place());
    }

    /** Where the job's stdout is today; empty where identical lines share that file. It may be missing, or an old one. */
    public Optional<String> logOf(Job job) {
        Event.Began began = state.began();
        if (began != null && began.recipe().mode() == Recipe.Mode.COMMANDS) {
            return Optional.of(folder.logs(generation) + "/" + job.serial() + ".slog");
        }
        if (sharedLogs == null) {
            sharedLogs = new SharedLogs(state, Recipe.Mode.DIRECT);
        }
        return sharedLogs.isShared(job)
                ? Optional.empty()
                : Optional.of(PathNames.resolve(directoryOf(job), job.logStem() + ".slog"));
    }

    /** What the user should know of logs that are not one job's alone. */
    public List<String> sharedLogWarnings(String jobFile) {
        Event.Began began = state.began();
        return began == null ? List.of() : SharedLogs.warnings(state, began.recipe(), jobFile);
    }

    private void apply(Event event) {
        if (event instanceof Event.Listed || event instanceof Event.Dropped) {
            sharedLogs = null;
        }
        state.apply(event);
        events.accept(event);
    }
}
