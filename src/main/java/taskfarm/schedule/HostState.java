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
import taskfarm.schedule.HostChoice.Probes;
import taskfarm.schedule.LostHosts.Quarantine;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.schedule.Walltime.Deadline;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;

/** One host as this master has it: what it granted, and who has which part. */
final class HostState {
    private static final long UNKNOWN_MEMORY = Long.MAX_VALUE / 2;

    final int id;
    final Host hardware;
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
    boolean resultsVoid;
    /** Whether it stands in the dispatcher's queue. */
    boolean awake;

    Deadline deadline;
    long pausedUntil;

    private final BitSet busy = new BitSet();
    private final List<String> freeGpus;
    private final @Nullable CpuPool cpus;
    private int[] workers = {};
    private @Nullable RunningAttempt[] byPlace = {};
    private Resources capacity;
    private Resources free;

    HostState(int id, int index, Host hardware, HostRecord record, Policy policy, long now) {
        this.id = id;
        this.index = index;
        this.hardware = hardware;
        this.record = record;
        this.deadline = new Deadline(hardware.end(), now, policy.grace());
        this.freeGpus = new ArrayList<>(hardware.gpus());
        this.cpus = policy.pin() ? new CpuPool(hardware.numaNodes(), hardware.siblings()) : null;
        this.capacity = new Resources(0, hardware.memory() > 0 ? hardware.memory() : UNKNOWN_MEMORY, freeGpus.size());
        this.free = capacity;
    }

    void addWorkers(int first, int count) {
        int had = workers.length;
        workers = Arrays.copyOf(workers, had + count);
        byPlace = Arrays.copyOf(byPlace, had + count);
        for (int i = 0; i < count; i++) {
            workers[had + i] = first + i;
        }
        capacity = capacity.plus(new Resources(count, 0, 0));
        free = free.plus(new Resources(count, 0, 0));
    }

    /** The same for a machine that comes again with as much as before, and ends as it did before. */
    String deduplicationKey() {
        return hardware.name() + " " + capacity.workers() + " " + capacity.memory() + " " + capacity.gpus() + " "
                + ranOut;
    }

    Resources capacity() {
        return capacity;
    }

    /** The farm's own memory is kept back, except from a job that states so much that it must run alone anyway. */
    Resources free() {
        return free.memory() == capacity.memory() ? free : free.minus(new Resources(0, hardware.reservedMemory(), 0));
    }

    List<RunningAttempt> running() {
        List<RunningAttempt> running = new ArrayList<>();
        for (int place = busy.nextSetBit(0); place >= 0; place = busy.nextSetBit(place + 1)) {
            running.add(Objects.requireNonNull(byPlace[place]));
        }
        return running;
    }

    /** Gives the job its share, on the lowest free worker. */
    RunningAttempt take(Candidate candidate, long attemptId, Instant now) {
        JobRecord job = candidate.waiting().record;
        Demand demand = candidate.demand();
        Resources resources = candidate.resources();
        int place = busy.nextClearBit(0);
        Attempt attempt = new Attempt(
                attemptId,
                job.job().serial(),
                job.attempts() + 1,
                workers[place],
                record.name(),
                demand.build.name(),
                demand.cores,
                resources.memory(),
                resources.gpus() == 0 ? List.of() : takeGpus(resources.gpus()),
                cpus == null ? List.of() : cpus.take(Math.max(1, demand.cores)),
                job.retries().continues(),
                now);
        RunningAttempt running = new RunningAttempt(attempt, candidate, this, place);
        busy.set(place);
        byPlace[place] = running;
        free = free.minus(resources);
        quarantine.count(candidate.queue(), 1);
        return running;
    }

    void release(RunningAttempt running) {
        busy.clear(running.place);
        byPlace[running.place] = null;
        free = free.plus(running.candidate.resources());
        quarantine.count(running.candidate.queue(), -1);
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
