package taskfarm.state;

import java.util.Map;

/**
 * What all the masters of a generation have cost, in core-seconds.
 *
 * @param held by the hosts, for as long as they were the run's
 * @param used each attempt's time, times its cores
 * @param wasted where the part of {@code held} went that no success or checkpoint needed
 * @param runs how many masters there were
 */
public record Cost(double held, double used, Map<Waste, Double> wasted, int runs) {

    /** The first three are cores without a job, and the others are part of what was used. */
    public enum Waste {
        /** Before a host was up, and before the first job. */
        START,
        /** After the last job had started. */
        TAIL,
        /** Between the two. */
        IDLE,
        FAILED,
        /** Attempts that were interrupted without a checkpoint, lost or cancelled. */
        STOPPED,
        /** Whole cores that a successful job took and left idle. */
        UNDERUSED
    }

    public double of(Waste waste) {
        return wasted.getOrDefault(waste, 0.0);
    }

    public double allWasted() {
        double sum = 0;
        for (double part : wasted.values()) {
            sum += part;
        }
        return Math.min(held, sum);
    }
}
