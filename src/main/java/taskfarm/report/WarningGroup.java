package taskfarm.report;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Job;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Jobs that succeeded with the same warning, such as that their leftovers were killed. */
record WarningGroup(int jobs, Job first, String warning) {
    static List<WarningGroup> of(RunState state) {
        if (!state.hasHadWarnings()) {
            return List.of();
        }
        Map<String, WarningGroup> groups = new LinkedHashMap<>();
        for (JobRecord record : state.inFileOrder()) {
            if (!record.successWarning().isEmpty()) {
                groups.merge(
                        record.successWarning(),
                        new WarningGroup(1, record.job(), record.successWarning()),
                        WarningGroup::plus);
            }
        }
        return List.copyOf(groups.values());
    }

    String line() {
        return Units.count(jobs, "job") + " succeeded with a warning, " + (jobs == 1 ? "" : "such as ")
                + Phrases.job(first) + ": " + Printable.line(warning);
    }

    private WarningGroup plus(WarningGroup later) {
        return new WarningGroup(jobs + later.jobs, first, warning);
    }
}
