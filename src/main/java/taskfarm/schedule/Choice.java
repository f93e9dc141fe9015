package taskfarm.schedule;

/** A waiting job with the build that it would use. */
record Choice(Lane lane, WaitingJob waiting, Demand demand) {

    Room room() {
        Room room = demand.room;
        return waiting.memory == 0 ? room : new Room(room.workers(), room.memory() + waiting.memory, room.gpus());
    }
}
