package taskfarm.batch;

import java.time.Duration;

/**
 * Nodes of a queue that are alike. Zero means that the batch system doesn't say.
 *
 * @param memory in bytes
 * @param timeLimit the longest walltime that the queue grants
 */
public record NodeKind(int count, int cpus, long memory, int gpus, Duration timeLimit) {}
