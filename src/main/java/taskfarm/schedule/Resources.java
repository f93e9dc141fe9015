package taskfarm.schedule;

/** Workers, bytes of memory and GPUs: a host's capacity, what is free of it, or what an attempt takes. */
record Resources(int workers, long memory, int gpus) {

    boolean covers(Resources other) {
        return workers >= other.workers && memory >= other.memory && gpus >= other.gpus;
    }

    Resources plus(Resources other) {
        return new Resources(workers + other.workers, memory + other.memory, gpus + other.gpus);
    }

    /** No amount goes below zero. */
    Resources minus(Resources other) {
        return new Resources(
                Math.max(0, workers - other.workers),
                Math.max(0, memory - other.memory),
                Math.max(0, gpus - other.gpus));
    }
}
