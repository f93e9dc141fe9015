package taskfarm.report;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import taskfarm.os.Units;

/** The horizontal axis that the timeline and the utilisation chart share. */
record TimeAxis(long end, List<Mark> ticks, List<Mark> resumes) {
    private static final double WIDTH = 1000;
    private static final int MOST_TICKS = 10;
    private static final int MOST_RESUMES = 200;
    private static final long[] STEP_SECONDS = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600};

    /** A labelled place on an axis. */
    record Mark(double at, String label) {
        /** Of the time axis. Labels are placed in percent, so that they keep their size on a narrow screen. */
        public double percent() {
            return Math.round(at * 10) / 100.0;
        }
    }

    static TimeAxis of(History history) {
        TimeAxis axis = new TimeAxis(history.end(), new ArrayList<>(), new ArrayList<>());
        long step = step(axis.end);
        for (long millis = 0; millis <= axis.end; millis += step) {
            axis.ticks.add(new Mark(axis.x(millis), HtmlFormat.duration(millis)));
        }
        history.periods.stream().skip(1).limit(MOST_RESUMES).forEach(period -> {
            String label = "Resumed " + StatusText.date(period.began()) + ", after " + Units.duration(period.pause());
            axis.resumes.add(new Mark(axis.x(period.offset()), label));
        });
        return axis;
    }

    double x(long millis) {
        return HtmlFormat.round(WIDTH * Math.min(end, millis) / end);
    }

    private static long step(long end) {
        long least = end / MOST_TICKS + 1;
        for (long millis : new long[] {10, 20, 50, 100, 200, 500}) {
            if (millis >= least) {
                return millis;
            }
        }
        for (long seconds : STEP_SECONDS) {
            if (seconds * 1000 >= least) {
                return seconds * 1000;
            }
        }
        long halfDay = Duration.ofHours(12).toMillis();
        return (least + halfDay - 1) / halfDay * halfDay;
    }
}
