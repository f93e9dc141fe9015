package taskfarm.schedule;

/** A waiting job with the build that it would use. */
record Choice(Lane lane, WaitingJob entry, Demand demand) {

    Room room() {
        Room room = demand.room;
        return entry.memory == 0 ? room : new Room(room.workers(), room.memory() + entry.memory, room.gpus());
    }
}
