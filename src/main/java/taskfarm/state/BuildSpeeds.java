package taskfarm.state;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Build;

/**
 * How long each build takes on one kind of host. Times are averaged as logarithms, so that a few long jobs don't decide
 * and speeds are differences. The user's guess counts as one measurement.
 */
public final class BuildSpeeds {
    private static final double LEAST_SPREAD = 0.05;

    private final Map<String, Times> byBuild = new LinkedHashMap<>();
    private long timed;

    void start(String build) {
        times(build).started++;
    }

    void add(String build, double logTime) {
        Times times = times(build);
        times.count++;
        times.sum += logTime;
        times.squares += logTime * logTime;
        timed++;
    }

    public long started(String build) {
        return times(build).started;
    }

    public long timed(String build) {
        return times(build).count;
    }

    public long timed() {
        return timed;
    }

    /** The logarithm of the time that a typical job is expected to take with this build. */
    public double expected(Build build, List<Build> builds) {
        Times times = times(build.name());
        return (times.sum + baseline(builds) - Math.log(build.speed())) / (times.count + 1);
    }

    /** The standard deviation of the logarithms, which says how little one measurement means. */
    public double spread() {
        double squares = 0;
        for (Times times : byBuild.values()) {
            squares += times.count == 0 ? 0 : times.squares - times.sum * times.sum / times.count;
        }
        return Math.max(LEAST_SPREAD, Math.sqrt(Math.max(0, squares) / Math.max(1, timed - 1)));
    }

    /** What a build of speed 1 would take, if the guesses were right. */
    private double baseline(List<Build> builds) {
        double sum = 0;
        long count = 0;
        for (Build build : builds) {
            Times times = times(build.name());
            sum += times.sum + times.count * Math.log(build.speed());
            count += times.count;
        }
        return count == 0 ? 0 : sum / count;
    }

    private Times times(String build) {
        Times times = byBuild.get(build);
        if (times == null) {
            times = new Times();
            byBuild.put(build, times);
        }
        return times;
    }

    void walk(Image image) {
        timed = image.of(timed);
        for (String build : image.names(byBuild.keySet())) {
            Times times = times(build);
            times.started = image.of(times.started);
            times.count = image.of(times.count);
            times.sum = image.of(times.sum);
            times.squares = image.of(times.squares);
        }
    }

    private static final class Times {
        private long started;
        private long count;
        private double sum;
        private double squares;
    }
}
