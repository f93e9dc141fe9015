package taskfarm.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;
import taskfarm.job.State;

/** The jobs of a {@link RunState} by serial. It keeps the counts and failure groups in step with their states. */
final class JobTable {
    private final RecordsBySerial bySerial = new RecordsBySerial();
    private final int[] counts = new int[State.values().length];
    private final int[] selectedCounts = new int[State.values().length];
    private final FailureGroups failures = new FailureGroups();
    private int unsettled;
    private boolean hasSelection;
    private boolean gapless;

    int jobs() {
        int jobs = 0;
        for (int count : counts) {
            jobs += count;
        }
        return jobs;
    }

    int count(State state) {
        return counts[index(state)];
    }

    int countSelected(State state) {
        return (hasSelection ? selectedCounts : counts)[index(state)];
    }

    boolean hasSelection() {
        return hasSelection;
    }

    void select(JobRecord record) {
        hasSelection = true;
        count(record, record.state(), -1);
        record.selected = true;
        count(record, record.state(), 1);
    }

    void clearSelection() {
        if (hasSelection) {
            hasSelection = false;
            Arrays.fill(selectedCounts, 0);
            bySerial.records().forEach(record -> record.selected = false);
        }
    }

    int lastSerial() {
        return bySerial.lastSerial();
    }

    @Nullable
    JobRecord find(int serial) {
        return bySerial.get(serial);
    }

    /** Serials are in file order until lines move, so there is seldom anything to sort. */
    List<JobRecord> inFileOrder(boolean withSuccesses) {
        List<JobRecord> records = new ArrayList<>(jobs() - (withSuccesses ? 0 : count(State.SUCCEEDED)));
        boolean sorted = true;
        int lastLine = 0;
        for (JobRecord record : bySerial.records()) {
            if (record.listed && (withSuccesses || record.state() != State.SUCCEEDED)) {
                records.add(record);
                sorted &= lastLine <= record.job.line();
                lastLine = record.job.line();
            }
        }
        if (!sorted) {
            records.sort(Comparator.comparingInt(record -> record.job.line()));
        }
        return records;
    }

    List<FailureGroup> failures() {
        return failures.list(bySerial);
    }

    List<Ranges> linesOf(List<FailureGroup> groups) {
        return FailureGroups.linesOf(groups, bySerial);
    }

    void list(Job job) {
        JobRecord known = find(job.serial());
        if (known == null) {
            bySerial.put(job.serial(), new JobRecord(job));
            counts[index(State.PENDING)]++;
        } else {
            restate(known, job);
        }
    }

    private void restate(JobRecord record, Job job) {
        count(record, record.state(), -1);
        if (record.job.needs().memory() != job.needs().memory()) {
            record.retries = record.retries.withoutDoublings();
        }
        record.job = job;
        record.listed = true;
        count(record, record.state(), 1);
        Outcome outcome = record.failure == null && record.state().isUnsuccessful() ? record.outcome() : null;
        if (outcome != null) {
            failures.add(record, null, outcome);
        }
    }

    void drop(int serial) {
        JobRecord record = find(serial);
        if (record != null && record.listed) {
            count(record, record.state(), -1);
            record.listed = false;
            failures.remove(record);
        }
    }

    /** Gives the job this outcome, with the stage that the transition leads to. */
    void end(JobRecord record, Transition transition, @Nullable Attempt attempt, Outcome outcome) {
        State before = record.state();
        record.end(outcome);
        advance(record, before, transition);
        if (record.listed && record.state().isUnsuccessful()) {
            failures.add(record, attempt, outcome);
        }
    }

    void start(JobRecord record, Attempt attempt, String host, String build) {
        State before = record.state();
        record.start(attempt, host, build);
        advance(record, before, before == State.CANCELLED ? Transition.START_CANCELLED : Transition.START);
    }

    void advance(JobRecord record, Transition transition) {
        advance(record, record.state(), transition);
    }

    /** From now on no event can be missing, so assertions check that each {@link Transition} is allowed. */
    void expectNoGaps() {
        gapless = true;
    }

    /** In a replay any record may be missing, so there a transition is taken from whatever stage the job is at. */
    private void advance(JobRecord record, State before, Transition transition) {
        assert !gapless || transition.leadsFrom(record.stage) : transition + " from " + record.stage;
        unsettled += (transition.to instanceof Stage.Ended ? 1 : 0) - (record.stage instanceof Stage.Ended ? 1 : 0);
        record.stage = transition.to;
        count(record, before, -1);
        count(record, record.state(), 1);
        if (record.failure != null && transition != Transition.SETTLE) {
            failures.remove(record);
        }
    }

    /** The master is gone: running jobs are interrupted, and results that could be withdrawn are settled. */
    void abandon(Outcome interruption) {
        if (count(State.RUNNING) + unsettled == 0) {
            return;
        }
        for (JobRecord record : bySerial.records()) {
            if (record.isBeingCancelled()) {
                end(record, Transition.CANCEL, null, interruption.as(Cause.CANCELLED, RunState.CANCELLED));
            } else if (Transition.INTERRUPT.leadsFrom(record.stage)) {
                end(record, Transition.INTERRUPT, null, interruption);
            } else if (Transition.SETTLE.leadsFrom(record.stage)) {
                advance(record, Transition.SETTLE);
            }
        }
    }

    void reserve(int serial) {
        bySerial.reserve(serial);
    }

    @SuppressWarnings("EnumOrdinal") // The index never leaves this class, and an EnumMap would box each count.
    private static int index(State state) {
        return state.ordinal();
    }

    private void count(JobRecord record, State state, int change) {
        if (record.listed) {
            counts[index(state)] += change;
            selectedCounts[index(state)] += record.selected ? change : 0;
        }
    }

    void walk(Image image) {
        Arrays.setAll(counts, i -> image.of(counts[i]));
        Arrays.setAll(selectedCounts, i -> image.of(selectedCounts[i]));
        unsettled = image.of(unsettled);
        hasSelection = image.of(hasSelection);
        bySerial.walk(image, failures.walk(image));
    }

    RecordsBySerial bySerial() {
        return bySerial;
    }
}
