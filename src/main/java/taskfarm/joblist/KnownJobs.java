package taskfarm.joblist;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Finds a generation's jobs by content. Each is found once: the k-th of identical lines is the k-th such job. */
public final class KnownJobs {
    private static final int NONE_LEFT = Integer.MAX_VALUE;

    private final RunState state;
    private final Predicate<JobRecord> isVoid;
    /** While the lines come as the generation has them, as most do, no index is needed: this job is the next. */
    private int inOrder = 1;

    private @Nullable HashIndex firstOfKind;
    private int[] nextOfKind = {};

    /** @param isVoid whether a job whose line was removed can no longer come back as itself */
    public KnownJobs(RunState state, Predicate<JobRecord> isVoid) {
        this.state = state;
        this.isVoid = isVoid;
    }

    @Nullable
    public JobRecord take(Job job) {
        if (state.lastSerial() == 0) {
            return null;
        }
        if (firstOfKind == null) {
            JobRecord next = nextListed();
            if (next != null && JobIdentity.same(next.job(), job)) {
                inOrder++;
                return next;
            }
            firstOfKind = indexTheRest();
        }
        JobRecord record = takeFrom(firstOfKind, job);
        while (record != null && !record.listed() && isVoid.test(record)) {
            record = takeFrom(firstOfKind, job);
        }
        return record;
    }

    private @Nullable JobRecord nextListed() {
        for (; inOrder <= state.lastSerial(); inOrder++) {
            JobRecord record = state.find(inOrder);
            if (record != null && record.listed()) {
                return record;
            }
        }
        return null;
    }

    private HashIndex indexTheRest() {
        HashIndex index = new HashIndex(state.lastSerial() - inOrder + 1);
        nextOfKind = new int[state.lastSerial() + 1];
        // Jobs whose lines were removed earlier are taken last.
        putInFront(index, false, 1);
        putInFront(index, true, inOrder);
        return index;
    }

    private void putInFront(HashIndex index, boolean listed, int first) {
        for (int serial = state.lastSerial(); serial >= first; serial--) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed() == listed) {
                nextOfKind[serial] = index.put(JobIdentity.hash(record.job()), serial);
            }
        }
    }

    private @Nullable JobRecord takeFrom(HashIndex index, Job job) {
        long hash = JobIdentity.hash(job);
        JobRecord record = state.find(index.get(hash));
        if (record == null || !JobIdentity.same(record.job(), job)) {
            return null;
        }
        int next = nextOfKind[record.job().serial()];
        index.put(hash, next == 0 ? NONE_LEFT : next);
        return record;
    }
}
