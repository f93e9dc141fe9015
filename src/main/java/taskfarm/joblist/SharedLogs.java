package taskfarm.joblist;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Job;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Finds logs that several jobs use: identical lines write the same log, and one job's FILE may be another's log. */
public final class SharedLogs {
    static final String EXTENSION = ".slog";

    private final HashIndex writers;
    private final BitSet sharing = new BitSet();
    private final List<Job> readers = new ArrayList<>();
    private final RunState state;

    public SharedLogs(RunState state, boolean logsBesideJobs) {
        this.state = state;
        int last = logsBesideJobs ? state.lastSerial() : 0;
        this.writers = new HashIndex(last);
        for (int serial = 1; serial <= last; serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.listed()) {
                add(record.job());
            }
        }
    }

    /** One line for each kind of sharing that the list has. */
    public static List<String> warnings(RunState state, CommandTemplate template, String jobFile) {
        List<String> warnings = new ArrayList<>();
        if (template.keepsStdout()) {
            SharedLogs logs = new SharedLogs(state, template.hasLogsBesideJobs());
            logs.warnOfRepeats(jobFile, warnings);
            logs.warnOfReaders(jobFile, warnings);
        }
        return warnings;
    }

    public boolean isShared(Job job) {
        return sharing.get(job.serial());
    }

    private void add(Job job) {
        int earlier = writers.put(JobIdentity.hashOfLog(job, job.logStem()), job.serial());
        if (earlier != 0) {
            sharing.set(earlier);
            sharing.set(job.serial());
        }
        if (job.file().endsWith(EXTENSION)) {
            readers.add(job);
        }
    }

    private void warnOfRepeats(String jobFile, List<String> warnings) {
        JobRecord first = sharing.isEmpty() ? null : state.find(sharing.nextSetBit(0));
        if (first != null) {
            warnings.add(jobFile + ":" + first.job().line() + ": " + Units.count(sharing.cardinality(), "job")
                    + " on repeated lines, such as this one, overwrite each other's logs; an argument that differs,"
                    + " such as `-- {seed}`, gives each its own");
        }
    }

    private void warnOfReaders(String jobFile, List<String> warnings) {
        for (Job reader : readers) {
            String stem = reader.file().substring(0, reader.file().length() - EXTENSION.length());
            JobRecord writer = state.find(writers.get(JobIdentity.hashOfLog(reader, stem)));
            if (writer != null) {
                warnings.add(jobFile + ":" + reader.line() + ": `" + reader.file() + "` is the log that line "
                        + writer.job().line() + " overwrites, and jobs don't wait for each other; if it is meant as"
                        + " input, list it for a later run");
                return;
            }
        }
    }
}
