package taskfarm.workflow.submit;

import java.time.Duration;
import taskfarm.batch.NodeKind;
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
            double share = 1.0 / Math.max(1, perNode(needs, node));
            nodesAtOnce += share;
            nodeMillis += share * (double) (millis + PER_JOB.toMillis());
            coreMillis += Math.max(1, needs.cores()) * (double) (millis + PER_JOB.toMillis());
            cores += Math.max(1, needs.cores());
            total += millis;
            longest = Math.max(longest, millis);
            longestWithoutCheckpoint =
                    needs.checkpoint() == 0 ? Math.max(longestWithoutCheckpoint, millis) : longestWithoutCheckpoint;
        }
    }

    /** How many such jobs a node holds; 0 where not even one fits. */
    static long perNode(Needs needs, NodeKind node) {
        long count = node.cpus() / Math.max(1, needs.cores());
        if (needs.memory() > 0 && node.memory() > 0) {
            long besideTheFarm = (node.memory() - FARM_MEMORY - node.cpus() * WORKER_MEMORY) / needs.memory();
            // A job that runs alone may state all of a node's memory.
            count = Math.min(count, needs.memory() > node.memory() ? 0 : Math.max(1, besideTheFarm));
        }
        // Where the GPUs aren't known, a node is counted on for one job.
        return needs.gpus() == 0 ? count : Math.min(count, node.gpus() == 0 ? 1 : node.gpus() / needs.gpus());
    }

    /** The most nodes that the run can keep busy. With more, a pipeline would mostly wait for its longest chain. */
    int mostNodes() {
        double wanted = sequential == 0 ? nodesAtOnce : Math.min(nodesAtOnce, 2 * nodeMillis / (double) sequential);
        long all = Math.max(1, (long) Math.ceil(wanted - ROUNDING));
        boolean boundByCores = nodesAtOnce * cpus <= (double) cores + 1;
        return (int) (workers > 0 ? Math.min(all, boundByCores ? (workers + cpus - 1) / cpus : workers) : all);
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
        double even = atOnce ? 0 : Math.max(nodeMillis / nodes, workers == 0 ? 0 : coreMillis / workers);
        long tail = Math.max(longestWithoutCheckpoint, Math.max(longest, sequential) / allocations);
        return Duration.ofMillis((long) Math.ceil(even / allocations) + tail);
    }
}
