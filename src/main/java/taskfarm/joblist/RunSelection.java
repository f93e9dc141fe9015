package taskfarm.joblist;

import java.time.Instant;
import java.util.BitSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.journal.KeptStderr;
import taskfarm.os.Shell;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Which jobs a master is to run. A batch job that merely continues another, in a chain or after a requeue, keeps what the
 * user asked of that one: its selection, its cancelled jobs and its drain. To select anew would find other jobs, as their
 * states have changed, and would redo the successes in every allocation.
 */
public final class RunSelection {
    private final RunConfig config;
    private final RunState state;
    private final boolean continues;
    private final boolean inherited;
    private final boolean drained;
    private final String options;
    private final JobFilter filter;
    private final BitSet earlierLines = new BitSet();
    private final BitSet serials = new BitSet();
    private int succeeded;

    /**
     * @param state as the last master left it
     * @param stderr null where there is no journal
     */
    public RunSelection(RunConfig config, RunState state, boolean continues, @Nullable KeptStderr stderr) {
        this.config = config;
        this.state = state;
        this.continues = continues;
        this.options = Shell.join(config.selection().words()) + (config.redo() ? " --redo" : "");
        // One batch script may well run the same list twice, with different selections.
        this.inherited = continues && state.hasSelection() && state.selectedBy().equals(options);
        if (inherited) {
            state.inFileOrder().stream()
                    .filter(state::isSelected)
                    .forEach(record -> earlierLines.set(record.job().line()));
        }
        this.drained = continues && state.isDrained();
        this.filter = new JobFilter(config.selection(), stderr);
    }

    /** Takes each line of the job file, with its job's history where it has one. */
    public void consider(Job job, @Nullable JobRecord record) {
        if (config.selection().isAll()) {
            return;
        }
        Job known = record == null ? job : record.job().restated(job);
        // A selected line that was edited between two allocations is a new job, and still meant.
        boolean selected = (inherited && record != null && record.listed())
                ? state.isSelected(record)
                : earlierLines.get(job.line()) || filter.admits(known, record);
        if (selected) {
            serials.set(known.serial());
            succeeded += record != null && record.state() == State.SUCCEEDED ? 1 : 0;
        }
    }

    /** Refuses a selection that has matched nothing. Returns a phrase that describes it; empty where there is none. */
    public String check() {
        if (config.selection().isAll()) {
            return "";
        } else if (serials.isEmpty()) {
            throw config.selection().matchesNothing(config.paths().jobFile());
        }
        String selected = Units.count(serials.cardinality(), "job") + " selected";
        if (succeeded == 0 || inherited) {
            return selected;
        }
        return selected + "; " + succeeded + " already succeeded, and "
                + (config.redo() ? "will run again" : "will be skipped without --redo");
    }

    /** Hands out its events, once the state holds this master's first record and today's list. */
    public void record(Consumer<Event> events) {
        boolean redoes = config.redo() && !inherited;
        boolean uncancels = !continues && state.count(State.CANCELLED) > 0;
        if (redoes || uncancels) {
            for (JobRecord record : state.inFileOrder()) {
                int serial = record.job().serial();
                boolean reopens =
                        record.state() == State.SUCCEEDED ? redoes : record.state() == State.CANCELLED && uncancels;
                if (reopens && (serials.isEmpty() || serials.get(serial))) {
                    events.accept(new Event.Reopened(serial));
                }
            }
        }
        if (!serials.isEmpty()) {
            Ranges.of(serials).inParts().forEach(part -> events.accept(new Event.Selected(part, options)));
        }
        if (drained) {
            events.accept(new Event.Drained(Instant.now()));
        }
    }
}
