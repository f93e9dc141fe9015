package taskfarm.report;

/** A quantity over time, such as busy workers, in a fixed number of bins that widen as the run grows longer. */
final class TimeSeries {
    private static final int BINS = 1024;

    private double[] areas = new double[BINS];
    private long binMillis = 1;

    /** Adds {@code amount} from {@code start} to {@code end}, in milliseconds from 0. */
    void add(long start, long end, double amount) {
        cover(end);
        for (int bin = (int) (start / binMillis); bin * binMillis < end; bin++) {
            areas[bin] += amount * (Math.min(end, (bin + 1) * binMillis) - Math.max(start, bin * binMillis));
        }
    }

    /** The mean in each of 512 to 1024 equal steps up to {@code end}; the last may be shorter. */
    double[] means(long end) {
        cover(end);
        double[] means = new double[(int) ((end + binMillis - 1) / binMillis)];
        for (int bin = 0; bin < means.length; bin++) {
            means[bin] = areas[bin] / Math.min(binMillis, end - bin * binMillis);
        }
        return means;
    }

    long stepMillis() {
        return binMillis;
    }

    double area() {
        double area = 0;
        for (double part : areas) {
            area += part;
        }
        return area;
    }

    private void cover(long end) {
        while (end > binMillis * BINS) {
            double[] wider = new double[BINS];
            for (int bin = 0; bin < BINS; bin++) {
                wider[bin / 2] += areas[bin];
            }
            areas = wider;
            binMillis *= 2;
        }
    }
}
