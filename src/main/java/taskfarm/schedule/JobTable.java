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
        return bySerial.size();
    }

    @Nullable
    JobRecord find(int serial) {
        return serial >= 1 && serial <= bySerial.size() ? bySerial.get(serial - 1) : null;
    }

    List<JobRecord> inFileOrder() {
        List<JobRecord> records = new ArrayList<>(jobs());
        for (JobRecord record : bySerial.records()) {
            if (record.listed) {
                records.add(record);
            }
        }
        records.sort(new ByLine());
        return records;
    }

    List<FailureGroup> failures() {
        return failures.list(bySerial);
    }

    void list(Job job) {
        reserve(job.serial());
        JobRecord record = find(job.serial());
        if (record == null) {
            record = new JobRecord(job);
            bySerial.put(job.serial() - 1, record);
        } else if (record.listed) {
            counts[index(record.state)]--;
        }
        if (record.job.needs().memory() != job.needs().memory()) {
            record.setbacks = record.setbacks.undoubled();
        }
        record.job = job;
        record.listed = true;
        counts[index(record.state)]++;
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

    void settle(@Nullable JobRecord record, @Nullable Attempt attempt, Outcome outcome) {
        if (record != null) {
            record.end(outcome);
            move(record, outcome.state());
            if (record.listed && isUnsuccessful(record.state)) {
                failures.add(record, attempt, outcome);
            }
        }
    }

    void move(@Nullable JobRecord record, State state) {
        if (record == null) {
            return;
        }
        if (record.listed) {
            counts[index(record.state)]--;
            counts[index(state)]++;
        }
        failures.remove(record);
        record.state = state;
    }

    /** A serial that was ever used is never given again, even where its job's record is lost. */
    void reserve(int serial) {
        bySerial.growTo(serial);
    }

    @SuppressWarnings("EnumOrdinal") // The index never leaves this class, and an EnumMap would box each count.
    private static int index(State state) {
        return state.ordinal();
    }

    private static boolean isUnsuccessful(State state) {
        return state.isFailure() || state == State.NOT_STARTED;
    }

    /** A class, since the first lambda costs a run's start-up tens of milliseconds. */
    private static final class ByLine implements Comparator<JobRecord> {
        @Override
        public int compare(JobRecord one, JobRecord other) {
            return Integer.compare(one.job.line(), other.job.line());
        }
    }
}
