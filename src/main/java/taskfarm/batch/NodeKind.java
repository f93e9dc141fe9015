package taskfarm.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Nodes of a queue that are alike. Zero means that the batch system doesn't say.
 *
 * @param memory in bytes
 * @param timeLimit the longest walltime that the queue grants
 */
public record NodeKind(int count, int cpus, long memory, int gpus, Duration timeLimit) {
    /**
     * Puts the most common kind first. Among equally common ones the smaller comes first, so that a computed walltime
     * errs on the long side.
     */
    public static final Comparator<NodeKind> USUAL_FIRST = Comparator.comparingInt((NodeKind kind) -> -kind.count())
            .thenComparingInt(NodeKind::cpus)
            .thenComparingLong(NodeKind::memory)
            .thenComparingInt(NodeKind::gpus);

    /** Describes a single node, as input for {@link #group}. */
    static NodeKind ofOneNode(boolean inService, int cpus, long memory, int gpus, Duration timeLimit) {
        return new NodeKind(inService ? 1 : 0, cpus, memory, gpus, timeLimit);
    }

    /**
     * Groups single nodes into kinds. Nodes that are out of service count only where all are, as during maintenance.
     * Identical nodes report slightly different memory, so those that agree in whole gigabytes form one kind, which has
     * the least memory among them.
     */
    static List<NodeKind> group(List<NodeKind> nodes) {
        Map<NodeKind, List<NodeKind>> alike = new LinkedHashMap<>();
        boolean allOut = nodes.stream().noneMatch(node -> node.count() > 0 && node.cpus() > 0);
        for (NodeKind node : nodes) {
            if (node.cpus() > 0 && (allOut || node.count() > 0)) {
                NodeKind key = new NodeKind(0, node.cpus(), node.memory() >> 30, node.gpus(), node.timeLimit());
                alike.computeIfAbsent(key, first -> new ArrayList<>()).add(node);
            }
        }
        return alike.values().stream().map(NodeKind::kindOf).toList();
    }

    private static NodeKind kindOf(List<NodeKind> alike) {
        NodeKind least =
                alike.stream().min(Comparator.comparingLong(NodeKind::memory)).orElseThrow();
        return new NodeKind(alike.size(), least.cpus(), least.memory(), least.gpus(), least.timeLimit());
    }

    /** The usual kind among those that the jobs fit, or that lack only GPUs which the system may not list. */
    static NodeKind usual(List<NodeKind> kinds, NodeNeeds needs) {
        return kinds.stream()
                .min(Comparator.comparing((NodeKind kind) -> !needs.fit(kind))
                        .thenComparing(kind -> !needs.withoutGpus().fit(kind))
                        .thenComparing(USUAL_FIRST))
                .orElseThrow();
    }

    /** For the systems that have no way to ask for a whole node but by its size. */
    static int cpusPerNode(BatchRequest request, Backend backend) {
        return request.cpusPerNode() > 0
                ? request.cpusPerNode()
                : usual(backend.nodes(request.queue()), request.needs()).cpus();
    }
}
