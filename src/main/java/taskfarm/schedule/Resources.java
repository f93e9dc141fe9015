package taskfarm.schedule;

import taskfarm.job.Needs;

/**
 * Workers, bytes of memory and GPUs: a host's capacity, what is free of it, or what an attempt takes.
 *
 * @param gpus whole ones
 * @param gpuShare the millionths of a GPU that an attempt takes, or the most that is left on a GPU that is being shared
 */
record Resources(int workers, long memory, int gpus, int gpuShare) {
    static final Resources NONE = new Resources(0, 0, 0, 0);

    boolean covers(Resources other) {
        return workers >= other.workers && memory >= other.memory && hasGpusFor(other);
    }

    boolean hasGpusFor(Resources other) {
        return gpus >= other.gpus && (gpus > 0 || gpuShare >= other.gpuShare);
    }

    /** How many ranks or jobs that each need so much fit in. */
    int holds(Resources each) {
        long count = workers / each.workers;
        count = each.memory == 0 ? count : Math.min(count, memory / each.memory);
        count = each.gpus == 0 ? count : Math.min(count, gpus / each.gpus);
        return (int)
                (each.gpuShare == 0
                        ? count
                        : Math.min(count, (long) gpus * (Needs.WHOLE_GPU / each.gpuShare) + gpuShare / each.gpuShare));
    }

    /** What so many ranks take together. Each has a share of its own, so that stays as it is. */
    Resources times(int ranks) {
        return ranks == 1 ? this : new Resources(workers * ranks, memory * ranks, gpus * ranks, gpuShare);
    }

    /** A share that comes back counts for nothing, as it is not known on which GPU. */
    Resources plus(Resources other) {
        return new Resources(workers + other.workers, memory + other.memory, gpus + other.gpus, gpuShare);
    }

    /** No amount goes below zero. For the same reason as in {@link #plus}, to take a share leaves no GPU. */
    Resources minus(Resources other) {
        boolean leavesGpus = other.gpuShare == 0 && other.gpus <= gpus;
        return new Resources(
                Math.max(0, workers - other.workers),
                Math.max(0, memory - other.memory),
                leavesGpus ? gpus - other.gpus : 0,
                leavesGpus ? gpuShare : 0);
    }

    /** The smaller of each amount. */
    Resources within(Resources other) {
        return new Resources(
                Math.min(workers, other.workers),
                Math.min(memory, other.memory),
                Math.min(gpus, other.gpus),
                Math.min(gpuShare, other.gpuShare));
    }
}
