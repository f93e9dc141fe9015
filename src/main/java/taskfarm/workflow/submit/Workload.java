package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import taskfarm.batch.NodeKind;
import taskfarm.batch.RankFit;
import taskfarm.job.Needs;

/** What a list of jobs adds up to on one kind of node. A job takes the share of a node that its scarcest need sets. */
final class Workload {
    /** The farm's own cost for each job, with room for a slow file system. */
    static final Duration PER_JOB = Duration.ofMillis(20);

    /** About what the farm keeps back on a node. The true figure is measured there, and grows with the list. */
    private static final long FARM_MEMORY = 128 << 20;

    private static final long WORKER_MEMORY = 512 << 10;
    private static final double ROUNDING = 1e-9;

    private final int cpus;
    private final int workers;
    private final long sequential;

    /** The time of the MPI jobs that span nodes, by the number of those. */
    private final TreeMap<Integer, Double> millisByWidth = new TreeMap<>();

    private double nodesAtOnce;
    private double nodeMillis;
    private double coreMillis;
    private long cores;
    private long total;
    private long longest;
    private long longestWithoutCheckpoint;

    /**
     * @param workers the limit that {@code -j} sets, or 0
     * @param sequential see {@link TimeEstimates#sequentialMillis}
     */
    Workload(TimeEstimates estimates, NodeKind node, int workers, long sequential) {
        this.sequential = sequential;
        this.cpus = node.cpus();
        this.workers = workers;
        for (int i = 0; i < estimates.jobs().size(); i++) {
            Needs needs = estimates.jobs().get(i).needs();
            long millis = estimates.millis(i);
            long perNode = Math.max(1, perNode(needs, node));
            int ranks = Math.max(1, needs.ranks());
            double share = ranks <= perNode
                    ? 1.0 / Math.floorDiv(perNode, ranks)
                    : Math.ceil((double) ranks / (double) perNode);
            if (share > 1) {
                millisByWidth.merge((int) share, (double) (millis + PER_JOB.toMillis()), Double::sum);
            }
            nodesAtOnce += share;
            nodeMillis += share * (double) (millis + PER_JOB.toMillis());
            coreMillis += (double) needs.allCores() * (double) (millis + PER_JOB.toMillis());
            cores += needs.allCores();
            total += millis;
            longest = Math.max(longest, millis);
            longestWithoutCheckpoint =
                    needs.checkpoint() == 0 ? Math.max(longestWithoutCheckpoint, millis) : longestWithoutCheckpoint;
        }
    }

    /** How many such jobs, or ranks of an MPI job, a node holds; 0 where not even one fits. */
    static long perNode(Needs needs, NodeKind node) {
        long besideTheFarm =
                node.memory() == 0 ? 0 : Math.max(1, node.memory() - FARM_MEMORY - node.cpus() * WORKER_MEMORY);
        // A job that runs alone may state all of a node's memory.
        long alone =
                Math.min(Math.max(1, needs.ranks()), RankFit.onHost(needs, node.cpus(), node.memory(), node.gpus()));
        return Math.max(alone, RankFit.onHost(needs, node.cpus(), besideTheFarm, node.gpus()));
    }

    /** The most nodes that the run can keep busy. With more, a pipeline would mostly wait for its longest chain. */
    int mostNodes() {
        double wanted = sequential == 0 ? nodesAtOnce : Math.min(nodesAtOnce, 2 * nodeMillis / (double) sequential);
        long all = Math.max(1, (long) Math.ceil(wanted - ROUNDING));
        boolean boundByCores = nodesAtOnce * cpus <= (double) cores + 1;
        return (int) (workers > 0 ? Math.min(all, boundByCores ? (workers + cpus - 1) / cpus : workers) : all);
    }

    /** The nodes that the widest job needs. */
    int fewestNodes() {
        return millisByWidth.isEmpty() ? 1 : millisByWidth.lastKey();
    }

    /** The cores that the run can keep busy. */
    long mostCores() {
        return workers > 0 ? Math.min(workers, cores) : cores;
    }

    Duration total() {
        return Duration.ofMillis(total);
    }

    Duration sequential() {
        return Duration.ofMillis(sequential);
    }

    Duration longest() {
        return Duration.ofMillis(longest);
    }

    /** The longest job that can't be continued in another allocation. */
    Duration longestWithoutCheckpoint() {
        return Duration.ofMillis(longestWithoutCheckpoint);
    }

    /**
     * The time that each of so many allocations needs: an even share of the work, plus the longest job or chain of jobs, which may start last.
     */
    Duration timeOn(int nodes, int allocations) {
        boolean atOnce = nodesAtOnce - ROUNDING <= nodes && (workers == 0 || workers >= cores);
        double withLeftOver = nodeMillis;
        for (Map.Entry<Integer, Double> wide :
                millisByWidth.headMap(nodes, true).entrySet()) {
            // Jobs of three nodes leave the fourth of four idle.
            withLeftOver += wide.getValue() * (nodes % wide.getKey()) / Math.floorDiv(nodes, wide.getKey());
        }
        double even = atOnce ? 0 : Math.max(withLeftOver / nodes, workers == 0 ? 0 : coreMillis / workers);
        long tail = Math.max(longestWithoutCheckpoint, Math.max(longest, sequential) / allocations);
        return Duration.ofMillis((long) Math.ceil(even / allocations) + tail);
    }
}
