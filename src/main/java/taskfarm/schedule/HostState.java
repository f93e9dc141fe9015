package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.schedule.HostRanking.Probes;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.LostHosts.Quarantine;
import taskfarm.schedule.Walltime.Deadline;
import taskfarm.state.HostRecord;
import taskfarm.state.JobRecord;

/** The live state of one host: the resources that it granted, and which attempts are using them. */
final class HostState {
    private static final long UNKNOWN_MEMORY = Long.MAX_VALUE / 2;

    final int id;
    final Host hardware;
    final HostRecord record;
    final HostGroup group;
    final boolean canBeReleased;
    final Reservation reservation = new Reservation();
    final Reservation mpiReservation = new Reservation();
    final Probes probes = new Probes();
    final Quarantine quarantine = new Quarantine();
    /** Its position in the order of joining. */
    final int index;
    /** Whether it takes jobs. */
    boolean open = true;

    boolean isLost;

    /** As in {@link Event.Joined}. */
    final int position;

    /** Whether its agent has no link to this master, but may still be running its jobs, and come back. */
    boolean isAway;

    /** Its last results under an earlier master, which stay open to withdrawal until it is back or lost. */
    final List<JobRecord> inDoubt = new ArrayList<>();

    /** Whether it was closed because its allocation is over. */
    boolean ranOut;
    /** Set once the walltime or the batch system is stopping its jobs. Their exit statuses then mean nothing. */
    boolean resultsUntrusted;
    /** Where its time ran out while its agent was away, the jobs that had ended before this count all the same. */
    long trustedUntil;
    /** The signal that all of its attempts have been sent; 0 for none. A queued job that still starts gets it too. */
    int stopSignal;

    /** Whether it is in the dispatcher's queue of hosts to look at. */
    boolean awake;

    Deadline deadline;
    long pausedUntil;

    private final BitSet busy = new BitSet();
    private final GpuPool gpus;
    private final @Nullable CpuPool cpus;
    private int[] workers = {};
    private int[] wanted = {};
    private @Nullable RunningAttempt[] bySlot = {};
    private Resources capacity;
    private Resources free;
    private boolean wasBusy;

    HostState(
            Event.Joined joined, int index, HostGroup group, Membership membership, HostRecord record, Policy policy) {
        this.id = joined.hostId();
        this.index = index;
        this.group = group;
        this.canBeReleased = membership.canBeReleased();
        this.position = membership.position();
        this.hardware = joined.host();
        this.record = record;
        this.deadline = new Deadline(hardware.end(), joined.time().toEpochMilli(), policy.grace());
        this.gpus = new GpuPool(hardware.gpus());
        this.cpus = policy.pin() ? new CpuPool(hardware.numaNodes(), hardware.siblings()) : null;
        this.capacity = new Resources(0, hardware.memory() > 0 ? hardware.memory() : UNKNOWN_MEMORY, gpus.unused(), 0);
        this.free = capacity;
    }

    void addWorkers(int first, int count) {
        int had = workers.length;
        workers = Arrays.copyOf(workers, had + count);
        bySlot = Arrays.copyOf(bySlot, had + count);
        wanted = Arrays.copyOf(wanted, had + count);
        for (int i = 0; i < count; i++) {
            workers[had + i] = first + i;
        }
        capacity = capacity.plus(new Resources(count, 0, 0, 0));
        changeFree(count, 0);
    }

    /**
     * Equal for a host that rejoins with the same resources, provided that its allocation ran out both times or
     * neither.
     */
    String deduplicationKey() {
        return hardware.name() + " " + capacity.workers() + " " + capacity.memory() + " " + capacity.gpus() + " "
                + ranOut;
    }

    boolean takesJobs(long now) {
        return open
                && !isAway
                && now >= pausedUntil
                && record.counts().running() < record.health().concurrencyLimit();
    }

    /** Notes how many jobs a worker that is now free has asked to have ahead. */
    void setWanted(int slot, int jobs) {
        wanted[slot] = jobs;
    }

    int wanted(int slot) {
        return wanted[slot];
    }

    Resources capacity() {
        return capacity;
    }

    /**
     * What another job can get. The memory reserved for the farm is subtracted only once some job has taken memory, so
     * a job that asks for nearly all of the host can still run alone.
     */
    Resources free() {
        return free.memory() == capacity.memory()
                ? free
                : free.minus(new Resources(0, hardware.reservedMemory(), 0, 0));
    }

    boolean isIdle() {
        return busy.isEmpty();
    }

    /** Whether an attempt has ended here since the last call. */
    boolean takeWasBusy() {
        boolean was = wasBusy;
        wasBusy = false;
        return was;
    }

    List<RunningAttempt> running() {
        List<RunningAttempt> running = new ArrayList<>();
        for (int slot = busy.nextSetBit(0); slot >= 0; slot = busy.nextSetBit(slot + 1)) {
            running.add(Objects.requireNonNull(bySlot[slot]));
        }
        return running;
    }

    /**
     * Allocates the resources of a job, or of so many of its ranks, and creates its attempt on the lowest free worker.
     *
     * @param packsGpus see {@link GpuPool#take}
     */
    RunningAttempt take(Candidate candidate, int ranks, boolean packsGpus, long attemptId, Instant now) {
        JobRecord job = candidate.waiting().record;
        Demand demand = candidate.demand();
        Resources each = candidate.resources();
        Resources resources = each.times(ranks);
        int slot = busy.nextClearBit(0);
        Attempt attempt = new Attempt(
                attemptId,
                job.job().serial(),
                job.attempts() + 1,
                workers[slot],
                record.name(),
                demand.build.name(),
                demand.cores,
                resources.memory(),
                gpus.take(each, ranks, packsGpus),
                cpus == null ? List.of() : cpus.take(ranks * Math.max(1, demand.cores)),
                job.retries().continues(),
                now,
                List.of());
        return occupy(attempt, candidate, resources, slot);
    }

    /** Allocates what an earlier master has given to the attempt, which has so many ranks here. */
    RunningAttempt adopt(Attempt attempt, Candidate candidate, int ranks) {
        gpus.adopt(attempt.gpus(), candidate.resources().gpuShare());
        if (cpus != null) {
            cpus.adopt(attempt.cpus());
        }
        return occupy(attempt, candidate, candidate.resources().times(ranks), attempt.worker() - workers[0]);
    }

    private RunningAttempt occupy(Attempt attempt, Candidate candidate, Resources resources, int slot) {
        RunningAttempt running = new RunningAttempt(attempt, candidate, resources, this, slot);
        busy.set(slot);
        bySlot[slot] = running;
        changeFree(-resources.workers(), -resources.memory());
        quarantine.count(candidate.queue(), 1);
        return running;
    }

    /** Passes an attempt's worker and resources to the job that had waited behind it. */
    RunningAttempt succeed(RunningAttempt ended, Candidate candidate, Attempt attempt) {
        RunningAttempt running = new RunningAttempt(attempt, candidate, ended.resources, this, ended.slot);
        bySlot[ended.slot] = running;
        return running;
    }

    void release(RunningAttempt running) {
        busy.clear(running.slot);
        wasBusy = true;
        bySlot[running.slot] = null;
        gpus.release(running.attempt.gpus(), running.resources.gpuShare());
        changeFree(running.resources.workers(), running.resources.memory());
        quarantine.count(running.candidate.queue(), -1);

        if (cpus != null) {
            cpus.release(running.attempt.cpus());
        }
    }

    private void changeFree(int byWorkers, long byMemory) {
        free = new Resources(
                free.workers() + byWorkers, free.memory() + byMemory, gpus.unused(), gpus.largestShareLeft());
    }
}
