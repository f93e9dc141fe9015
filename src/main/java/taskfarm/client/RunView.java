package taskfarm.client;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.joblist.SharedLogs;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.os.PathNames;
import taskfarm.state.RunState;

/** The latest generation of a run folder during the run or after, as a {@link RunHandle} has last read it. */
public final class RunView {
    private final RunFolder folder;
    private final String jobFolder;
    private final Consumer<Event> events;
    private final Consumer<String> warnings;
    private RunState state = new RunState();

    private Replay replay;
    private @Nullable SharedLogs sharedLogs;
    private int generation;
    private boolean live;
    private boolean isRead;

    RunView(RunFolder folder, String jobFolder, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.jobFolder = jobFolder;
        this.events = events;
        this.warnings = warnings;

        this.replay = new Replay(folder, 0, events, warnings);
    }

    /** Reads what is new. After a new generation has begun, {@link #state} is another object. */
    void read(boolean hasMaster) {
        boolean wasLive = live;
        live = hasMaster;
        isRead = true;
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

    boolean isRead() {
        return isRead;
    }

    public RunState state() {
        return state;
    }

    public RunFolder folder() {
        return folder;
    }

    public int generation() {
        return generation;
    }

    /** The job's directory today, even where the tree has moved. */
    public String directoryOf(Job job) {
        Event.Began began = state.began();
        return PathNames.resolve(
                jobFolder.isEmpty() && began != null ? began.template().jobFolder() : jobFolder, job.place());
    }

    /** Where the job's stdout is today; empty where identical lines share that file. It may be missing, or an old one. */
    public Optional<String> logOf(Job job) {
        Event.Began began = state.began();
        if (began != null && began.template().mode() == CommandTemplate.Mode.COMMANDS) {
            return Optional.of(folder.logs(generation) + "/" + job.serial() + ".slog");
        }
        if (sharedLogs == null) {
            sharedLogs = new SharedLogs(state, CommandTemplate.Mode.DIRECT);
        }
        return sharedLogs.isShared(job)
                ? Optional.empty()
                : Optional.of(PathNames.resolve(directoryOf(job), job.logStem() + ".slog"));
    }

    /** What the user should know of logs that are not one job's alone. */
    public List<String> sharedLogWarnings(String jobFile) {
        Event.Began began = state.began();
        return began == null ? List.of() : SharedLogs.warnings(state, began.template(), jobFile);
    }

    private void apply(Event event) {
        if (event instanceof Event.Listed || event instanceof Event.Dropped) {
            sharedLogs = null;
        }
        state.apply(event);
        events.accept(event);
    }
}
