package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/** The jobs of a {@link RunState} by serial. It keeps the counts and failure groups in step with their states. */
final class JobTable {
    private final JobSlots bySerial = new JobSlots();
    private final int[] counts = new int[State.values().length];
    private final FailureGroups failures = new FailureGroups();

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
            if (record.listed && (withSuccesses || record.state != State.SUCCEEDED)) {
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
        if (!record.listed) {
            counts[index(record.state)]++;
        }
        if (record.job.needs().memory() != job.needs().memory()) {
            record.setbacks = record.setbacks.undoubled();
        }
        record.job = job;
        record.listed = true;
        Outcome outcome = record.failure == null && isUnsuccessful(record.state) ? record.outcome() : null;
        if (outcome != null) {
            failures.add(record, null, outcome);
        }
    }

    void drop(int serial) {
        JobRecord record = find(serial);
        if (record != null && record.listed) {
            record.listed = false;
            failures.remove(record);
            counts[index(record.state)]--;
        }
    }

    void settle(JobRecord record, @Nullable Attempt attempt, Outcome outcome) {
        State state = outcome.state();
        record.end(outcome);
        move(record, state);
        if (record.listed && isUnsuccessful(state)) {
            failures.add(record, attempt, outcome);
        }
    }

    void move(JobRecord record, State state) {
        if (record.listed) {
            counts[index(record.state)]--;
            counts[index(state)]++;
        }
        if (record.failure != null) {
            failures.remove(record);
        }

        record.state = state;
    }

    /** It looks at every job, but only after a master that did not end well. */
    void interruptRunning(Outcome outcome) {
        if (count(State.RUNNING) > 0) {
            for (JobRecord record : bySerial.records()) {
                if (record.state == State.RUNNING) {
                    settle(record, null, outcome);
                }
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

    private static boolean isUnsuccessful(State state) {
        return state.isFailure() || state == State.NOT_STARTED;
    }
}
