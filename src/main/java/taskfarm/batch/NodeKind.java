package taskfarm.batch;

import java.time.Duration;
import java.util.List;

/**
 * Nodes of a queue that are alike. Zero means that the batch system doesn't say.
 *
 * @param memory in bytes
 * @param timeLimit the longest walltime that the queue grants
 */
public record NodeKind(int count, int cpus, long memory, int gpus, Duration timeLimit) {
    /** For a system of which only the usual node's CPUs are asked. */
    static List<NodeKind> withCpus(int cpus) {
        return List.of(new NodeKind(0, cpus, 0, 0, Duration.ZERO));
    }
}
