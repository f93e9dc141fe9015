package taskfarm.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.os.Units;
import taskfarm.report.TimelineLanes.Lane;
import taskfarm.state.JobRecord;

/**
 * The report's table of jobs: as many as fit, the failed ones before any other, then back in job-file order.
 *
 * @param omission says what didn't fit; empty where all did
 */
record JobListSection(List<Row> rows, String omission) {
    private static final int MOST_ROWS = 5000;
    private static final int MOST_BYTES = 1_200_000;
    private static final int MARKUP_BYTES = 120;

    /** A job, as Unicode text. */
    record Row(int line, String job, String state, int attempts, String host, String time, String memory, String why) {
        int pageBytes() {
            return MARKUP_BYTES + HtmlFormat.pageBytes(job + host + why);
        }
    }

    static JobListSection of(List<JobRecord> jobs) {
        List<Row> rows = new ArrayList<>();
        int bytes = 0;
        int failuresLeftOut = 0;
        for (int severity = Lane.HIGHEST_SEVERITY; severity >= 0; severity--) {
            for (JobRecord job : jobs) {
                if (Lane.severity(job.state()) != severity) {
                    continue;
                }
                if (rows.size() < MOST_ROWS && bytes < MOST_BYTES) {
                    Row row = row(job);
                    rows.add(row);
                    bytes += row.pageBytes();
                } else if (job.state().isFailure()) {
                    failuresLeftOut++;
                }
            }
        }
        rows.sort(Comparator.comparingInt(Row::line));
        return new JobListSection(
                rows, rows.size() == jobs.size() ? "" : omission(rows.size(), jobs.size(), failuresLeftOut));
    }

    private static String omission(int shown, int jobs, int failures) {
        return "This table holds " + HtmlFormat.count(shown) + " of " + HtmlFormat.count(jobs)
                + " jobs, and leaves out " + (failures == 0 ? "none" : HtmlFormat.count(failures)) + " that failed.";
    }

    private static Row row(JobRecord record) {
        Job job = record.job();
        Outcome outcome = record.outcome();
        return new Row(
                job.line(),
                HtmlFormat.text(Phrases.fields(job), 200),
                record.state().word(),
                record.attempts(),
                HtmlFormat.text(record.host(), 64),
                outcome == null || outcome.wall() == null ? "" : Units.duration(outcome.wall()),
                outcome == null || outcome.maxRssKb() == null ? "" : Units.size(outcome.maxRssKb() * 1024),
                outcome == null ? "" : HtmlFormat.text(outcome.reason(), 200));
    }
}
