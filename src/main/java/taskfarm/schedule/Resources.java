package taskfarm.schedule;

/** An amount of a host: what it has, what is free, or what an attempt takes. */
record Resources(int workers, long memory, int gpus) {

    boolean holds(Resources other) {
        return workers >= other.workers && memory >= other.memory && gpus >= other.gpus;
    }

    Resources plus(Resources other) {
        return new Resources(workers + other.workers, memory + other.memory, gpus + other.gpus);
    }

    /** Never below nothing. */
    Resources minus(Resources other) {
        return new Resources(
                Math.max(0, workers - other.workers),
                Math.max(0, memory - other.memory),
                Math.max(0, gpus - other.gpus));
    }
}
