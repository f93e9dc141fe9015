package taskfarm.joblist;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Matches lines to a generation's jobs by identity. Each job is matched once, so the k-th of several identical lines
 * gets the k-th such job.
 */
public final class KnownJobs {
    private static final int NONE_LEFT = Integer.MAX_VALUE;

    private final RunState state;
    private final Predicate<JobRecord> isStale;
    /** The serial that is expected next. While lines come in the recorded order, as most do, no index is built. */
    private int nextInOrder = 1;

    private @Nullable HashIndex firstByIdentity;
    private int[] nextWithSameIdentity = {};

    /** @param isStale whether a job whose line was removed must count as a new job if that line returns */
    public KnownJobs(RunState state, Predicate<JobRecord> isStale) {
        this.state = state;
        this.isStale = isStale;
    }

    @Nullable
    public JobRecord take(Job job) {
        if (state.lastSerial() == 0) {
            return null;
        }
        if (firstByIdentity == null) {
            JobRecord next = nextListed();
            if (next != null && JobIdentity.same(next.job(), job)) {
                nextInOrder++;
                return next;
            }
            firstByIdentity = indexTheRest();
        }
        JobRecord record = takeFrom(firstByIdentity, job);
        while (record != null && !record.listed() && isStale.test(record)) {
            record = takeFrom(firstByIdentity, job);
        }
        return record;
    }

    private @Nullable JobRecord nextListed() {
        for (; nextInOrder <= state.lastSerial(); nextInOrder++) {
            JobRecord record = state.find(nextInOrder);
            if (record != null && record.listed()) {
                return record;
            }
        }
        return null;
    }

    private HashIndex indexTheRest() {
        HashIndex index = new HashIndex(state.lastSerial() - nextInOrder + 1);
        nextWithSameIdentity = new int[state.lastSerial() + 1];
        // Jobs whose lines were removed earlier are taken last.
        putInFront(index, false, 1);
        putInFront(index, true, nextInOrder);
        return index;
    }

    private void putInFront(HashIndex index, boolean listed, int first) {
        for (int serial = state.lastSerial(); serial >= first; serial--) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed() == listed) {
                nextWithSameIdentity[serial] = index.put(JobIdentity.hash(record.job()), serial);
            }
        }
    }

    private @Nullable JobRecord takeFrom(HashIndex index, Job job) {
        long hash = JobIdentity.hash(job);
        JobRecord record = state.find(index.get(hash));
        if (record == null || !JobIdentity.same(record.job(), job)) {
            return null;
        }
        int next = nextWithSameIdentity[record.job().serial()];
        index.put(hash, next == 0 ? NONE_LEFT : next);
        return record;
    }
}
