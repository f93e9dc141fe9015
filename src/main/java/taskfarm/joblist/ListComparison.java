package taskfarm.joblist;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.input.JobLine;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Compares the current job file with the jobs that a generation has recorded, and turns the differences into events. It
 * doesn't change the state itself.
 */
public final class ListComparison implements Consumer<JobLine> {
    private final RunState state;
    private final CommandTemplate template;
    private final JobIdentity identities;
    private final boolean hasGaps;
    private final OverwrittenLogs overwritten;
    private final KnownJobs known;
    private final BiConsumer<Job, @Nullable JobRecord> matches;
    private final BitSet present = new BitSet();
    private final List<Job> amended = new ArrayList<>();
    private final List<Job> returning = new ArrayList<>();
    private final List<Job> added = new ArrayList<>();
    private @Nullable LogNames logs;
    private int succeeded;
    private int unfinished;

    /** How the lines compare with the generation. A changed job has the directory and FILE of one that is gone. */
    public record Changes(int succeeded, int unfinished, int changed, int added, int removed) {
        /** Describes them, where so many of the successes have turned out stale. */
        public String describe(int stale) {
            return succeeded - stale + " already succeeded; " + added + " new, " + changed + " changed"
                    + (stale == 0 ? "" : ", " + stale + " stale") + " and " + unfinished + " unfinished to run"
                    + (removed == 0 ? "" : "; " + removed + " no longer listed");
        }
    }

    /**
     * @param hasGaps whether records of the generation were lost
     * @param matches is given each line's job, with its record where the generation knows it
     */
    public ListComparison(
            RunState state, CommandTemplate template, boolean hasGaps, BiConsumer<Job, @Nullable JobRecord> matches) {
        this.matches = matches;
        this.state = state;
        this.template = template;
        this.identities = new JobIdentity(template);
        this.hasGaps = hasGaps;
        this.overwritten = new OverwrittenLogs(state, template);
        this.known = new KnownJobs(state, overwritten);
    }

    @Override
    public void accept(JobLine line) {
        Job job = identities.job(line, state.lastSerial() + added.size() + 1);
        JobRecord record = known.take(job);
        if (record == null || (hasGaps && overwritten.mayBeOverwrittenInGap(record))) {
            added.add(job);
            matches.accept(job, null);
            return;
        }

        Job before = record.job();
        present.set(before.serial());
        if (record.state() == State.SUCCEEDED) {
            succeeded++;
        } else {
            unfinished++;
        }
        Job today = before;
        if (!record.listed() || !isUnchanged(before, job)) {
            today = before.restated(job);
            (record.listed() ? amended : returning).add(today);
        }
        matches.accept(today, record);
    }

    /** Call it before {@link #record} changes the state. */
    public Changes changes() {
        List<Job> gone = gone();
        HashIndex goneByPlace = new HashIndex(gone.size());
        for (Job job : gone) {
            long place = JobIdentity.hashOfPlace(job);
            goneByPlace.put(place, Math.max(1, goneByPlace.get(place)) + 1); // The count plus 1: 0 means absent.
        }
        int changed = 0;
        for (int i = 0; i < added.size() && changed < gone.size(); i++) {
            long place = JobIdentity.hashOfPlace(added.get(i));
            if (goneByPlace.get(place) > 1) {
                goneByPlace.put(place, goneByPlace.get(place) - 1);
                changed++;
            }
        }
        return new Changes(succeeded, unfinished, changed, added.size() - changed, gone.size() - changed);
    }

    /** Hands out the events that bring the state up to date. The receiver applies each before it returns. */
    public void record(Consumer<Event> events) {
        for (Job job : gone()) {
            events.accept(new Event.Dropped(job.serial()));
        }
        for (Job job : amended) {
            events.accept(new Event.Listed(job));
        }
        if (returning.size() > 1) {
            returning.sort(Comparator.comparingInt(Job::serial));
        }
        if (!returning.isEmpty() || !added.isEmpty()) {
            logs = LogNames.inUse(state, template, returning.size() + added.size());
            // A line that has come back keeps the log that holds its result, even below a new line that wants it.
            for (List<Job> entering : List.of(returning, added)) {
                for (Job job : entering) {
                    events.accept(new Event.Listed(logs.assign(job)));
                }
            }
        }
    }

    /** The warnings about logs that several jobs use. Call it after {@link #record}. */
    public List<String> warnings(String jobFile) {
        return logs != null && logs.areAllDistinct() ? List.of() : SharedLogs.warnings(state, template, jobFile);
    }

    /** The jobs with an {@code expect=} that the generation has ever had, and that match no line of the current file. */
    List<Job> absent() {
        return unmatched(record -> !record.job().needs().expect().isEmpty());
    }

    /** The listed jobs that match no line of the current file. */
    private List<Job> gone() {
        return unmatched(JobRecord::listed);
    }

    private List<Job> unmatched(Predicate<JobRecord> wanted) {
        List<Job> gone = new ArrayList<>();
        for (int serial = present.nextClearBit(1);
                serial <= state.lastSerial();
                serial = present.nextClearBit(serial + 1)) {
            JobRecord record = state.find(serial);
            if (record != null && wanted.test(record)) {
                gone.add(record.job());
            }
        }
        return gone;
    }

    @SuppressWarnings("ReferenceEquality") // The usual case needs no comparison of fields.
    private static boolean isUnchanged(Job before, Job job) {
        return before.line() == job.line()
                && before.directory().equals(job.directory())
                && (before.needs() == job.needs() || before.needs().equals(job.needs()));
    }
}
