package taskfarm.workflow;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import taskfarm.input.JobLine;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Recipe;
import taskfarm.job.State;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RunState;

/** Compares today's job file with what a generation has seen, and says as events what differs. It changes nothing. */
public final class Listing implements Consumer<JobLine> {
    private final RunState state;
    private final Recipe recipe;
    private final Identities identities;
    private final KnownJobs known;
    private final BitSet present = new BitSet();
    private final List<Job> amended = new ArrayList<>();
    /** New jobs and those whose line has come back: their logs' names are still to be settled. */
    private final List<Job> entering = new ArrayList<>();

    private int lastSerial;
    private int succeeded;
    private int unfinished;

    /** How the lines compare with the generation. A changed job has the directory and FILE of one that is gone. */
    public record Changes(int succeeded, int unfinished, int changed, int added, int removed) {
        public String describe() {
            return succeeded + " already succeeded; " + added + " new, " + changed + " changed and " + unfinished
                    + " unfinished to run" + (removed == 0 ? "" : "; " + removed + " no longer listed");
        }
    }

    public Listing(RunState state, Recipe recipe) {
        this.state = state;
        this.recipe = recipe;
        this.identities = new Identities(recipe);
        this.known = new KnownJobs(state, recipe.mode() == Recipe.Mode.COMMANDS);
        this.lastSerial = state.lastSerial();
    }

    @Override
    public void accept(JobLine line) {
        Job job = identities.job(line);
        JobRecord record = known.take(job);
        if (record == null) {
            entering.add(job.numbered(++lastSerial, 0));
            return;
        }
        Job before = record.job();
        present.set(before.serial());
        if (record.state() == State.SUCCEEDED) {
            succeeded++;
        } else {
            unfinished++;
        }
        if (!record.listed() || !isUnchanged(before, job)) {
            (record.listed() ? amended : entering).add(before.restated(job));
        }
    }

    /** Call it before {@link #record} changes the state. */
    public Changes changes() {
        HashIndex gone = new HashIndex(0);
        int removed = 0;
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed() && !present.get(serial)) {
                long place = Identities.hashOfPlace(record.job());
                gone.put(place, Math.max(1, gone.get(place)) + 1);
                removed++;
            }
        }
        int changed = 0;
        for (int i = 0; i < entering.size() && changed < removed; i++) {
            long place = Identities.hashOfPlace(entering.get(i));
            if (entering.get(i).serial() > state.lastSerial() && gone.get(place) > 1) {
                gone.put(place, gone.get(place) - 1);
                changed++;
            }
        }
        return new Changes(
                succeeded, unfinished, changed, lastSerial - state.lastSerial() - changed, removed - changed);
    }

    /** Hands out the events that bring the state up to date. The receiver applies each before it returns. */
    public void record(Consumer<Event> events) {
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed() && !present.get(serial)) {
                events.accept(new Event.Dropped(serial));
            }
        }
        for (Job job : amended) {
            events.accept(new Event.Listed(job));
        }
        if (!entering.isEmpty()) {
            // A line that has come back keeps the log that holds its result, even below a new line that wants it.
            entering.sort(Comparator.comparingInt(Job::serial));
            LogNames logs = logsInUse(state, recipe, entering.size());
            for (Job job : entering) {
                events.accept(new Event.Listed(logs.assign(job)));
            }
        }
    }

    /** The logs of the jobs that are listed, with room for so many more. */
    public static LogNames logsInUse(RunState state, Recipe recipe, int more) {
        LogNames logs = new LogNames(recipe, state.jobs() + more);
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed()) {
                logs.assign(record.job());
            }
        }
        return logs;
    }

    @SuppressWarnings("ReferenceEquality") // The usual case needs no comparison of fields.
    private static boolean isUnchanged(Job before, Job job) {
        return before.line() == job.line()
                && before.directory().equals(job.directory())
                && (before.needs() == job.needs() || before.needs().equals(job.needs()));
    }
}
