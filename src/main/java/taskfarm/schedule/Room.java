package taskfarm.schedule;

/** An amount of a host: what it has, what is free, or what an attempt takes. */
record Room(int workers, long memory, int gpus) {

    boolean holds(Room other) {
        return workers >= other.workers && memory >= other.memory && gpus >= other.gpus;
    }

    Room plus(Room other) {
        return new Room(workers + other.workers, memory + other.memory, gpus + other.gpus);
    }

    /** Never below nothing. */
    Room minus(Room other) {
        return new Room(
                Math.max(0, workers - other.workers),
                Math.max(0, memory - other.memory),
                Math.max(0, gpus - other.gpus));
    }
}
