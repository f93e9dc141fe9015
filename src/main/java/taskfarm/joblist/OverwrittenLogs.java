package taskfarm.joblist;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Whether another job has since written a job's log, as when a line was changed and then changed back. */
final class OverwrittenLogs implements Predicate<JobRecord> {
    private final RunState state;
    private final CommandTemplate template;
    private @Nullable HashIndex lastWriters;

    OverwrittenLogs(RunState state, CommandTemplate template) {
        this.state = state;
        this.template = template;
    }

    @Override
    public boolean test(JobRecord record) {
        if (template.mode() == CommandTemplate.Mode.COMMANDS) {
            return false; // Its logs are named by serial.
        }
        JobRecord last = lastWriter(record);
        return last != null && !JobIdentity.same(last.job(), record.job());
    }

    /**
     * Whether a success's log may have been overwritten, in a journal that has lost records. Those may include the job
     * that overwrote it, or the record that this job's line was removed.
     */
    boolean mayBeOverwrittenInGap(JobRecord record) {
        if (template.mode() == CommandTemplate.Mode.COMMANDS || record.state() != State.SUCCEEDED) {
            return false;
        }
        JobRecord last = lastWriter(record);
        return !record.listed() || test(record) || (last != null && last.state() != State.SUCCEEDED);
    }

    private @Nullable JobRecord lastWriter(JobRecord record) {
        if (lastWriters == null) {
            lastWriters = lastWriters();
        }
        return state.find(lastWriters.get(hashOfLog(record.job())));
    }

    private HashIndex lastWriters() {
        HashIndex writers = new HashIndex(state.lastSerial());
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.attempts() > 0) {
                long log = hashOfLog(record.job());
                JobRecord rival = state.find(writers.get(log));
                if (rival == null || rival.lastAttemptId() < record.lastAttemptId()) {
                    writers.put(log, serial);
                }
            }
        }
        return writers;
    }

    private long hashOfLog(Job job) {
        String directory = PathNames.resolve(template.jobFolder(), job.place());
        return Hashes.of(0, PathNames.normalize(PathNames.resolve(directory, job.logStem() + SharedLogs.EXTENSION)));
    }
}
