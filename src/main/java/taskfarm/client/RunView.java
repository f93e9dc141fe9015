package taskfarm.client;

import java.util.List;
import java.util.function.Consumer;
import taskfarm.job.Event;
import taskfarm.job.Selection;
import taskfarm.joblist.JobFilter;
import taskfarm.journal.KeptStderr;
import taskfarm.journal.Packs;
import taskfarm.journal.Replay;
import taskfarm.journal.RunFolder;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** The latest generation of a run folder during the run or after, as a {@link RunHandle} has last read it. */
public final class RunView {
    private final RunFolder folder;
    private final String jobFolder;
    private final Consumer<Event> events;
    private final Consumer<String> warnings;
    private RunState state = new RunState();

    private Packs packs = JobLogs.packsOf(state);
    private Replay replay;
    private KeptStderr keptStderr;
    private int generation;
    private boolean live;
    private boolean isRead;

    RunView(RunFolder folder, String jobFolder, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = folder;
        this.jobFolder = jobFolder;
        this.events = events;
        this.warnings = warnings;

        this.replay = new Replay(folder, 0, events, warnings);
        this.keptStderr = new KeptStderr(folder, 0);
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
            keptStderr = new KeptStderr(folder, generation);
            packs = JobLogs.packsOf(state);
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

    /** Where the jobs' output is, as of the last reading. */
    public JobLogs logs() {
        return new JobLogs(state, jobFolder, folder.logs(generation), keptStderr, packs);
    }

    /** The selected jobs, in job-file order. */
    List<JobRecord> select(Selection selection) {
        return new JobFilter(selection, keptStderr).select(state);
    }

    private void apply(Event event) {

        state.apply(event);
        events.accept(event);
    }
}
