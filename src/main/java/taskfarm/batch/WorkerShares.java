package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;

/** Spreads workers over hosts in proportion to their CPUs. */
public final class WorkerShares {
    private WorkerShares() {}

    /**
     * A count for each host; they sum to {@code workers}. What rounding leaves over goes to the largest remainders,
     * and among equals to earlier hosts. A host whose CPUs are unknown (0) counts as the average of the others.
     */
    public static List<Integer> spread(int workers, List<Integer> cpus) {
        long[] weights = weights(cpus);
        long total = 0;
        for (long weight : weights) {
            total += weight;
        }
        List<Integer> shares = new ArrayList<>();
        long[] remainders = new long[weights.length];
        int left = workers;
        for (int i = 0; i < weights.length; i++) {
            shares.add((int) (workers * weights[i] / total));
            remainders[i] = workers * weights[i] % total;
            left -= shares.get(i);
        }
        for (; left > 0; left--) {
            int next = indexOfLargest(remainders);
            shares.set(next, shares.get(next) + 1);
            remainders[next] = -1;
        }
        return List.copyOf(shares);
    }

    private static long[] weights(List<Integer> cpus) {
        long sum = 0;
        int known = 0;
        for (int count : cpus) {
            sum += count;
            known += count > 0 ? 1 : 0;
        }
        long average = known == 0 ? 1 : sum / known;
        long[] weights = new long[cpus.size()];
        for (int i = 0; i < weights.length; i++) {
            weights[i] = cpus.get(i) > 0 ? cpus.get(i) : average;
        }
        return weights;
    }

    private static int indexOfLargest(long[] values) {
        int largest = 0;
        for (int i = 1; i < values.length; i++) {
            largest = values[i] > values[largest] ? i : largest;
        }
        return largest;
    }
}
