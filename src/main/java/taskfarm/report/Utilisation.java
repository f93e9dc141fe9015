package taskfarm.report;

import java.util.Arrays;
import java.util.List;
import taskfarm.report.TimeAxis.Mark;

/**
 * The chart of busy and available workers over time, as SVG paths.
 *
 * @param percent of the workers' time that went into attempts
 */
record Utilisation(String workers, String busy, String failing, List<Mark> levels, long percent) {
    private static final double HEIGHT = 110;

    static Utilisation of(History history, TimeAxis axis) {
        double[] workers = history.workers.means(axis.end());
        double[] busy = history.busy.means(axis.end());
        double[] failing = history.failing.means(axis.end());
        double perWorker = coresPerWorker(history, peak(busy), peak(workers));
        long top = Math.max(1, Math.round(Math.max(peak(workers), peak(busy) / perWorker)));
        long half = top / 2;
        List<Mark> levels = List.of(
                new Mark(0, HtmlFormat.count(top) + (top == 1 ? " worker" : " workers")),
                new Mark(HtmlFormat.round(HEIGHT - HEIGHT * half / top), HtmlFormat.count(half)),
                new Mark(HEIGHT, "0"));
        long step = history.busy.stepMillis();
        double used = history.busy.area() / perWorker;
        double available = Math.max(history.workers.area(), used);
        return new Utilisation(
                area(workers, step, (double) top, axis),
                area(busy, step, top * perWorker, axis),
                area(failing, step, top * perWorker, axis),
                levels,
                available == 0 ? 0 : (long) (100 * used / available));
    }

    /** Under {@code --cpus-per-task} a worker stands for several cores, which shows as more busy cores than workers. */
    private static double coresPerWorker(History history, double busyCores, double workers) {
        return Math.max(1, Math.min(history.fewestCores(), Math.round(busyCores / Math.max(1, workers))));
    }

    private static double peak(double[] means) {
        return Arrays.stream(means).max().orElse(0);
    }

    private static String area(double[] means, long step, double top, TimeAxis axis) {
        StringBuilder path = new StringBuilder("M0 " + HEIGHT);
        for (int i = 0; i < means.length; i++) {
            path.append('V').append(HtmlFormat.round(HEIGHT - HEIGHT * Math.min(1, means[i] / top)));
            path.append('H').append(axis.x((i + 1) * step));
        }
        return path.append('V').append(HEIGHT).append('z').toString();
    }
}
