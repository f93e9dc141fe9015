package taskfarm.workflow;

import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.schedule.JobRecord;
import taskfarm.schedule.RunState;

/** Finds a generation's jobs by content. Each is found once: the k-th of identical lines is the k-th such job. */
final class KnownJobs {
    private static final int NONE_LEFT = Integer.MAX_VALUE;

    private final RunState state;
    private final boolean logsBySerial;
    private final HashIndex firstOfKind;
    private final int[] nextOfKind;
    private @Nullable HashIndex lastWriters;

    /** @param logsBySerial whether each job has a log of its own, as under {@code --commands} */
    KnownJobs(RunState state, boolean logsBySerial) {
        this.state = state;
        this.logsBySerial = logsBySerial;
        this.firstOfKind = new HashIndex(state.lastSerial());
        this.nextOfKind = new int[state.lastSerial() + 1];
        // Jobs whose lines were removed earlier are taken last.
        index(false);
        index(true);
    }

    @Nullable
    JobRecord take(Job job) {
        if (nextOfKind.length == 1) {
            return null;
        }
        long hash = Identities.hash(job);
        JobRecord record = state.find(firstOfKind.get(hash));
        if (record == null || !Identities.same(record.job(), job)) {
            return null;
        }
        int next = nextOfKind[record.job().serial()];
        firstOfKind.put(hash, next == 0 ? NONE_LEFT : next);
        return record.listed() || logsBySerial || !wasOverwritten(record) ? record : take(job);
    }

    private void index(boolean listed) {
        for (int serial = state.lastSerial(); serial >= 1; serial--) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed() == listed) {
                nextOfKind[serial] = firstOfKind.put(Identities.hash(record.job()), serial);
            }
        }
    }

    /** A line was changed and then changed back: what is on disk is the other version's, so its success is void. */
    private boolean wasOverwritten(JobRecord returning) {
        JobRecord last = state.find(lastWriters().get(hashOfLog(returning.job())));
        return last != null && !Identities.same(last.job(), returning.job());
    }

    private HashIndex lastWriters() {
        if (lastWriters == null) {
            lastWriters = new HashIndex(state.lastSerial());
            for (int serial = 1; serial <= state.lastSerial(); serial++) {
                JobRecord record = state.find(serial);
                if (record != null && record.attempts() > 0) {
                    JobRecord rival = state.find(lastWriters.get(hashOfLog(record.job())));
                    if (rival == null || rival.lastAttemptId() < record.lastAttemptId()) {
                        lastWriters.put(hashOfLog(record.job()), serial);
                    }
                }
            }
        }
        return lastWriters;
    }

    private static long hashOfLog(Job job) {
        return HashIndex.hash(HashIndex.hash(0, job.place()), job.logStem());
    }
}
