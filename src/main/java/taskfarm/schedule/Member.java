package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Host;

/** One host as this master has it: what it granted, and who has which part. */
final class Member {
    private static final long UNKNOWN_MEMORY = Long.MAX_VALUE / 2;

    final int id;
    final Host host;
    final HostRecord record;
    final Reservation reservation = new Reservation();
    final Probes probes = new Probes();
    final Quarantine quarantine = new Quarantine();
    /** Its place in the order of joining. */
    final int index;
    /** Whether it takes jobs. */
    boolean open = true;
    /** Whether it was closed because its allocation is over. */
    boolean ranOut;
    /** Whether the allocation's end or the batch system is stopping its jobs, so that no result can be believed. */
    boolean doomed;
    /** Whether it stands in the dispatcher's queue. */
    boolean awake;

    Deadline deadline;
    long pausedUntil;

    private final BitSet busy = new BitSet();
    private final List<String> freeGpus;
    private final @Nullable CpuPool cpus;
    private int[] workers = {};
    private @Nullable Running[] byPlace = {};
    private Room capacity;
    private Room free;

    Member(int id, int index, Host host, HostRecord record, Policy policy, long now) {
        this.id = id;
        this.index = index;
        this.host = host;
        this.record = record;
        this.deadline = new Deadline(host.end(), now, policy.grace());
        this.freeGpus = new ArrayList<>(host.gpus());
        this.cpus = policy.pin() ? new CpuPool(host.numaNodes(), host.siblings()) : null;
        this.capacity = new Room(0, host.memory() > 0 ? host.memory() : UNKNOWN_MEMORY, freeGpus.size());
        this.free = capacity;
    }

    void addWorkers(int first, int count) {
        int had = workers.length;
        workers = Arrays.copyOf(workers, had + count);
        byPlace = Arrays.copyOf(byPlace, had + count);
        for (int i = 0; i < count; i++) {
            workers[had + i] = first + i;
        }
        capacity = capacity.plus(new Room(count, 0, 0));
        free = free.plus(new Room(count, 0, 0));
    }

    /** The same for a machine that comes again with as much as before, and ends as it did before. */
    String sort() {
        return host.name() + " " + capacity.workers() + " " + capacity.memory() + " " + capacity.gpus() + " " + ranOut;
    }

    Room capacity() {
        return capacity;
    }

    /** The farm's own memory is kept back, except from a job that states so much that it must run alone anyway. */
    Room free() {
        return free.memory() == capacity.memory() ? free : free.minus(new Room(0, host.reservedMemory(), 0));
    }

    List<Running> running() {
        List<Running> running = new ArrayList<>();
        for (int place = busy.nextSetBit(0); place >= 0; place = busy.nextSetBit(place + 1)) {
            running.add(Objects.requireNonNull(byPlace[place]));
        }
        return running;
    }

    /** Gives the job its share, on the lowest free worker. */
    Running take(Choice choice, long attemptId, Instant now) {
        JobRecord job = choice.waiting().record;
        Demand demand = choice.demand();
        Room room = choice.room();
        int place = busy.nextClearBit(0);
        Attempt attempt = new Attempt(
                attemptId,
                job.job.serial(),
                job.attempts + 1,
                workers[place],
                record.name(),
                demand.build.name(),
                demand.cores,
                room.memory(),
                room.gpus() == 0 ? List.of() : takeGpus(room.gpus()),
                cpus == null ? List.of() : cpus.take(Math.max(1, demand.cores)),
                job.setbacks.continues(),
                now);
        Running running = new Running(attempt, choice, this, place);
        busy.set(place);
        byPlace[place] = running;
        free = free.minus(room);
        quarantine.count(choice.lane(), 1);
        return running;
    }

    void release(Running running) {
        busy.clear(running.place);
        byPlace[running.place] = null;
        free = free.plus(running.choice.room());
        quarantine.count(running.choice.lane(), -1);
        if (!running.attempt.gpus().isEmpty()) {
            freeGpus.addAll(running.attempt.gpus());
        }
        if (cpus != null) {
            cpus.release(running.attempt.cpus());
        }
    }

    private List<String> takeGpus(int count) {

        List<String> taken = List.copyOf(freeGpus.subList(0, count));
        freeGpus.subList(0, count).clear();
        return taken;
    }
}
