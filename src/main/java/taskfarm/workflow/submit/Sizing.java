package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.List;
import taskfarm.batch.NodeKind;
import taskfarm.job.Job;
import taskfarm.os.Notices;
import taskfarm.os.Units;
import taskfarm.os.UserError;

/** Works out the nodes and the walltime that weren't given, and says how. docs/submit.md has the rules. */
final class Sizing {
    private static final Duration START_AND_STOP = Duration.ofMinutes(1);
    private static final Duration SHORTEST_TARGET = Duration.ofHours(1);
    private static final int MARGIN_PERCENT = 25;
    private static final int MOST_NODES = 64;

    private final TimeEstimates estimates;
    private final BatchSettings given;
    private final NodeKind node;
    private final Workload workload;

    /** Those that one allocation can keep busy. */
    private final long cores;

    private final Duration overhead;
    private final Notices notices;

    /** @param cpusPerNode 0 for whole nodes */
    record Size(int nodes, int cpusPerNode, Duration walltime) {}

    Sizing(
            TimeEstimates estimates,
            BatchSettings given,
            NodeKind node,
            int workers,
            long sequentialMillis,
            Duration grace,
            Notices notices) {
        this.estimates = estimates;
        this.given = given;
        this.node = node;
        this.workload = new Workload(estimates, node, workers * given.lanes(), sequentialMillis);
        this.cores = workers > 0 ? Math.min(workers, workload.mostCores()) : workload.mostCores();
        this.overhead = START_AND_STOP.plus(grace);
        this.notices = notices;
    }

    /** The first kind, in the order of {@link NodeKind#USUAL_FIRST}, that every job fits on. */
    static NodeKind usualNode(List<NodeKind> kinds, List<Job> jobs, String jobFile) {
        boolean gpusKnown = kinds.stream().anyMatch(kind -> kind.gpus() > 0);
        List<NodeKind> fitting = kinds;
        Job last = null;
        for (Job job : jobs) {
            if (last != null && last.needs().equals(job.needs())) {
                continue;
            }
            last = job;
            fitting = fitting.stream()
                    .filter(kind -> Workload.perNode(job.needs(), kind) > 0)
                    .filter(kind -> !gpusKnown || kind.gpus() >= job.needs().gpus())
                    .toList();
            if (fitting.isEmpty()) {
                throw new UserError(jobFile + ":" + job.line() + ": the queue's nodes seem too small for this job's"
                        + " cores=, mem= or gpus=; choose another --queue, or give both --nodes and --walltime"
                        + (job.needs().cores() > 1 && job.needs().ranks() == 0
                                ? ". For an MPI job, which may span nodes, write ranks= in place of cores="
                                : ""));
            }
        }
        return fitting.stream().min(NodeKind.USUAL_FIRST).orElseThrow();
    }

    Size size() {
        boolean needsTimes = given.walltime().isZero()
                || (given.allocations() == 0 && workload.mostNodes() > workload.fewestNodes());
        if (needsTimes && estimates.unknown() > 0) {
            throw new UserError("there is nothing to tell how long " + Units.count(estimates.unknown(), "job")
                    + " will take; give --time with a job's usual run time, such as --time 10m, or give both --nodes"
                    + " and --walltime");
        }
        if (estimates.unknown() == 0) {
            notices.note("sizing: " + Units.duration(workload.total()) + " of jobs, the longest "
                    + Units.duration(workload.longest())
                    + (workload.sequential().isZero()
                            ? ""
                            : ", and " + Units.duration(workload.sequential()) + " that must run one after another")
                    + " (" + estimates.sources() + ")");
        }
        int nodes =
                given.nodes() > 0 ? given.nodes() : given.allocations() > 0 ? workload.fewestNodes() : chooseNodes();
        Duration walltime = given.walltime().isZero() ? chooseWalltime(nodes) : given.walltime();
        warnIfShort(nodes, walltime);
        return new Size(nodes, given.nodes() == 0 && nodes == 1 ? partOfNode() : 0, walltime);
    }

    private int chooseNodes() {
        Duration target = given.walltime().isZero() ? targetWalltime() : given.walltime();
        int most = Math.min(workload.mostNodes(), node.count() > 0 ? Math.min(node.count(), MOST_NODES) : MOST_NODES);
        int nodes = workload.fewestNodes();
        while (nodes < most && needed(nodes).compareTo(target) > 0) {
            nodes++;
        }
        String why = needed(nodes).compareTo(target) <= 0
                ? "the fewest that finish within " + Units.duration(target)
                : "the most that are chosen unasked";
        notices.note("sizing: " + Units.count(nodes, "node") + " of " + describeNode() + ": "
                + (nodes > 1 && nodes == workload.fewestNodes()
                        ? "the widest job needs them"
                        : nodes == workload.mostNodes() ? "more would stand idle" : why));
        return nodes;
    }

    /** The walltime to aim for: long enough that the last jobs leave nodes idle for only a small part of it. */
    private Duration targetWalltime() {
        Duration target = longer(
                SHORTEST_TARGET,
                withMargin(longer(
                        workload.longest().multipliedBy(5),
                        workload.sequential().multipliedBy(2))));
        return exceedsQueue(target) ? node.timeLimit() : target;
    }

    private Duration chooseWalltime(int nodes) {
        Duration needed = needed(nodes);
        Duration walltime =
                Duration.ofMinutes(needed.plusMinutes(1).minusMillis(1).toMinutes());
        notices.note("sizing: walltime " + Units.duration(walltime) + " = "
                + Units.duration(timeOn(nodes)) + " on " + Units.count((long) nodes * given.lanes(), "node")
                + (given.chain() == 0 ? "" : " in each of " + (given.chain() + 1) + " allocations") + " + "
                + MARGIN_PERCENT + "% margin + " + Units.duration(overhead)
                + " overhead to start and stop, rounded up");
        if (exceedsQueue(walltime)) {
            notices.note("sizing: the queue grants at most " + Units.duration(node.timeLimit()) + ", so that it is");
            return node.timeLimit();
        }
        return walltime;
    }

    private void warnIfShort(int nodes, Duration walltime) {
        if (estimates.unknown() > 0) {
            return;
        }
        if (workload.longestWithoutCheckpoint().compareTo(walltime) > 0) {
            notices.warn("the longest job is not expected to end within the walltime; give it more time, or a"
                    + " checkpoint= and --chain");
        } else if (timeOn(nodes).compareTo(walltime) > 0) {
            notices.warn("the jobs may need " + Units.duration(workload.timeOn(nodes * given.lanes(), 1))
                    + " on these nodes; give more --nodes, or go on in further allocations with --chain");
        }
    }

    /** A few jobs shouldn't be charged for a whole node. With mem= or gpus=, only a whole one is sure to hold them. */
    private int partOfNode() {
        boolean onlyCores = estimates.jobs().stream()
                .allMatch(job -> job.needs().memory() == 0 && job.needs().gpus() == 0);
        if (!onlyCores || cores >= node.cpus()) {
            return 0;
        }
        int cpus = (int) Math.max(1, cores);
        notices.note("sizing: only " + Units.count(cpus, "CPU") + " of that node, as the jobs can use no more");
        return cpus;
    }

    private Duration needed(int nodes) {
        return withMargin(timeOn(nodes));
    }

    /** The time that each allocation of so many nodes needs. */
    private Duration timeOn(int nodes) {
        return workload.timeOn(nodes * given.lanes(), given.chain() + 1);
    }

    private Duration withMargin(Duration time) {
        return time.multipliedBy(100 + MARGIN_PERCENT).dividedBy(100).plus(overhead);
    }

    private boolean exceedsQueue(Duration walltime) {
        return !node.timeLimit().isZero() && walltime.compareTo(node.timeLimit()) > 0;
    }

    private String describeNode() {
        return Units.count(node.cpus(), "CPU")
                + (node.memory() == 0 ? "" : ", " + Units.size(node.memory()))
                + (node.gpus() == 0 ? "" : ", " + Units.count(node.gpus(), "GPU"));
    }

    private static Duration longer(Duration one, Duration other) {
        return one.compareTo(other) > 0 ? one : other;
    }
}
