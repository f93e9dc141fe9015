package taskfarm.report;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Outcome;
import taskfarm.os.Units;
import taskfarm.report.TimeAxis.Mark;
import taskfarm.state.JobRecord;

/** How a measure of the jobs' latest attempts is spread, with the failed jobs stacked on the rest. */
record Histogram(String title, String caption, List<Column> columns, List<Mark> ticks, String tallest) {
    private static final int BINS = 32;
    private static final int BINS_TO_A_TICK = 8;
    private static final double PITCH = 15;
    private static final double HEIGHT = 110;

    /** A bin: the whole bar, and the failed part at its top. */
    record Column(double x, double y, double height, double failedHeight, String hint) {}

    /** Equal steps of the value or, where it spans orders of magnitude, of its logarithm. */
    private record Scale(long low, long high, boolean logarithmic) {
        static Scale over(LongSummaryStatistics values) {
            long least = Math.max(1, values.getMin());
            boolean wide = values.getMax() / least > 100;
            return new Scale(wide ? least : 0, Math.max(1, values.getMax()), wide);
        }

        int bin(double value) {
            double share = logarithmic ? Math.log(Math.max(1, value / low)) / Math.log(ratio()) : value / high;
            return Math.min(BINS - 1, (int) (share * BINS));
        }

        double ratio() {
            return (double) high / low;
        }

        long edge(int bin) {
            double share = (double) bin / BINS;
            return Math.round(logarithmic ? low * Math.pow(ratio(), share) : high * share);
        }
    }

    static Histogram ofTime(List<JobRecord> jobs) {
        return of(
                "Time",
                jobs,
                outcome -> outcome.wall() == null
                        ? null
                        : Long.valueOf(outcome.wall().toMillis()),
                HtmlFormat::duration);
    }

    static Histogram ofMemory(List<JobRecord> jobs) {
        return of("Peak memory, sampled", jobs, Outcome::maxRssKb, kb -> kb == 0 ? "0" : Units.size(kb * 1024));
    }

    private static Histogram of(
            String title, List<JobRecord> jobs, Function<Outcome, @Nullable Long> measure, LongFunction<String> unit) {
        LongSummaryStatistics values = jobs.stream()
                .map(JobRecord::outcome)
                .filter(Objects::nonNull)
                .map(measure)
                .filter(Objects::nonNull)
                .mapToLong(Long::longValue)
                .summaryStatistics();
        if (values.getCount() == 0) {
            return new Histogram(title, "not measured for any job", List.of(), List.of(), "");
        }
        Scale scale = Scale.over(values);
        int[] all = new int[BINS];
        int[] failed = new int[BINS];
        for (JobRecord job : jobs) {
            Outcome outcome = job.outcome();
            Long value = outcome == null ? null : measure.apply(outcome);
            if (value != null) {
                all[scale.bin(value.doubleValue())]++;
                failed[scale.bin(value.doubleValue())] += job.state().isFailure() ? 1 : 0;
            }
        }
        String caption = HtmlFormat.count(values.getCount()) + " measured, mean "
                + unit.apply(Math.round(values.getAverage())) + ", largest " + unit.apply(values.getMax())
                + (scale.logarithmic() ? "; log scale" : "");
        return drawn(title, caption, all, failed, bin -> unit.apply(scale.edge((int) bin)));
    }

    private static Histogram drawn(String title, String caption, int[] all, int[] failed, LongFunction<String> edge) {
        int tallest = Arrays.stream(all).max().orElse(1);
        List<Column> columns = new ArrayList<>();
        for (int bin = 0; bin < BINS; bin++) {
            if (all[bin] > 0) {
                double height = height(all[bin], tallest);
                String hint = edge.apply(bin) + " to " + edge.apply(bin + 1L) + ": " + Units.count(all[bin], "job")
                        + (failed[bin] == 0 ? "" : ", " + failed[bin] + " failed");
                columns.add(new Column(
                        bin * PITCH, HtmlFormat.round(HEIGHT - height), height, height(failed[bin], tallest), hint));
            }
        }
        List<Mark> ticks = new ArrayList<>();
        for (int bin = 0; bin <= BINS; bin += BINS_TO_A_TICK) {
            ticks.add(new Mark(bin * PITCH, edge.apply(bin)));
        }
        return new Histogram(title, caption, columns, ticks, HtmlFormat.count(tallest));
    }

    /** One job among a million stays visible. */
    private static double height(int jobs, int tallest) {
        return jobs == 0 ? 0 : HtmlFormat.round(Math.max(1.5, HEIGHT * jobs / tallest));
    }
}
