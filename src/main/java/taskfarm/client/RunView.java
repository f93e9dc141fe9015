package taskfarm.client;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Selection;
import taskfarm.joblist.JobFilter;
import taskfarm.joblist.StoredRun;
import taskfarm.journal.KeptStderr;
import taskfarm.journal.Packs;
import taskfarm.journal.RunFolder;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** The latest generation of a run folder during the run or after, as a {@link RunHandle} has last read it. */
public final class RunView {
    private final RunFolder folder;
    private final String jobFolder;
    private final @Nullable Consumer<Event> events;
    private final Consumer<String> warnings;
    private RunState state = new RunState();

    private Packs packs = JobLogs.packsOf(state);
    private StoredRun stored;
    private KeptStderr keptStderr;
    private int generation;
    private boolean live;
    private boolean isRead;

    RunView(RunFolder folder, String jobFolder, @Nullable Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.jobFolder = jobFolder;
        this.events = events;
        this.warnings = warnings;

        this.stored = new StoredRun(folder, 0, events, warnings);
        this.keptStderr = new KeptStderr(folder, 0);
    }

    /** Reads what is new. After that, {@link #state} may be another object. */
    void read(boolean hasMaster) {
        boolean wasLive = live;
        live = hasMaster;
        isRead = true;
        int latest = folder.latestGeneration();
        if (latest != generation || (live && !wasLive)) {
            generation = latest;
            keptStderr = new KeptStderr(folder, generation);
            stored = new StoredRun(folder, generation, events, warnings);
        }
        stored.read();
        stored.cache();
        if (!live) {
            stored.finish();
        }
        if (stored.state() != state) {
            state = stored.state();
            packs = JobLogs.packsOf(state);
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

    /** Where the jobs' output is, as of the last reading. */
    public JobLogs logs() {
        return new JobLogs(state, jobFolder, folder.logs(generation), keptStderr, packs);
    }

    /** The selected jobs, in job-file order. */
    List<JobRecord> select(Selection selection) {
        return new JobFilter(selection, keptStderr).select(state);
    }
}
