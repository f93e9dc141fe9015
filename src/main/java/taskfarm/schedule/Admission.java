package taskfarm.schedule;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import taskfarm.job.Event;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.DependencyGraph;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Decides whether a job enters the {@link Backlog}. A job that no host can ever take is refused. One that no current
 * host can take is parked until a host joins, one that must not start yet is delayed until its time, and one whose prerequisites have yet to succeed is held.
 */
final class Admission {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final HostPool pool;
    private final Backlog backlog;
    private final Backlog parked;
    private final DependencyGraph graph;
    private final BitSet held = new BitSet();
    private final TreeMap<Integer, Integer> heldByPriority = new TreeMap<>();
    private final Map<Integer, Long> fencesBySerial = new HashMap<>();
    private final TreeMap<Long, List<JobRecord>> delayed = new TreeMap<>();

    /**
     * Cached by queue key until a host joins or leaves, because one wrong default can make a million jobs unfit for
     * each of 500 hosts.
     */
    private final Map<String, MemoryLimit> memoryLimits = new HashMap<>();

    private boolean allReported;
    private boolean hostsHaveChanged;

    /** Whether a job that fits none of the hosts so far is refused, as no others are to come. */
    private boolean refuses;

    /**
     * The largest {@code mem=} that a queue's jobs can get; negative where they can't run at all.
     *
     * @param now on the hosts that take jobs now
     * @param ever on those and on the hosts that have left
     * @param reasons the explanation for each larger amount that a job has asked for
     */
    private record MemoryLimit(long now, long ever, Map<Long, String> reasons) {}

    Admission(
            RunState state, Policy policy, Decisions decisions, HostPool pool, Backlog backlog, DependencyGraph graph) {
        this.graph = graph;
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        this.pool = pool;
        this.backlog = backlog;
        this.parked = backlog.emptyCopy();
        this.refuses = !policy.stay() && !policy.masterMoves();
    }

    void allHostsReported() {
        allReported = true;
        hostsHaveChanged = true;
    }

    void hostsChanged() {
        memoryLimits.clear();
        hostsHaveChanged = true;
    }

    boolean haveAllHostsReported() {
        return allReported;
    }

    List<JobQueue> parked() {
        return parked.queues();
    }

    /** Whether a parked job would have fitted a host that was closed at the end of its allocation. */
    boolean isAnyParkedByWalltime() {
        return pool.ever().stream().anyMatch(host -> host.ranOut && parked.hasAny(host, TimeWindow.ENDLESS));
    }

    Collection<List<JobRecord>> delayed() {
        return delayed.values();
    }

    /** The jobs that wait for their prerequisites, or for their time. */
    Stream<JobRecord> toCome() {
        return Stream.concat(
                        delayed.values().stream().flatMap(List::stream),
                        held.stream().mapToObj(state::find))
                .filter(record -> record != null && !record.hasResult());
    }

    boolean isHeld(JobRecord record) {
        return held.get(record.job().serial());
    }

    /** Whether a job of a higher priority waits for prerequisites, and so may be due at any moment. */
    boolean holdsAnyAbove(long priority) {
        return !heldByPriority.isEmpty() && heldByPriority.lastKey() > priority;
    }

    /** The caller has made sure, or soon will, that the job waits nowhere else. */
    void hold(JobRecord record) {
        setHeld(record, true);
    }

    /** A lost host may be running the job until then. */
    void fence(int serial, long until) {
        fencesBySerial.put(serial, until);
    }

    boolean hasFences() {
        return !fencesBySerial.isEmpty();
    }

    /** For a job that has been out of the queues for a while, in which its last host may have been lost. */
    void readmit(JobRecord record, long now) {
        long fence = fencesBySerial.isEmpty()
                ? 0
                : fencesBySerial.getOrDefault(record.job().serial(), 0L);
        if (fence > now) {
            admitAt(record, fence);
        } else {
            admit(record);
        }
    }

    void admit(JobRecord record) {
        if (backlog.isHandedOut(record.job().serial())) {
            return; // It is admitted when its worker gives it back.
        }
        DependencyGraph.Node node = graph.find(record.job().serial());
        if (node != null) {
            setHeld(record, node.obstacle() != null);
            if (isHeld(record)) {
                return;
            }
        }
        JobQueue queue = backlog.queueFor(record, requiredBuild(record));
        long most = knowsHosts() ? memoryLimit(queue).now() : Long.MAX_VALUE;
        long stated = record.job().needs().memory();
        if (stated <= most) {
            backlog.add(
                    queue,
                    record,
                    record.retries().doublings() == 0 ? stated : Math.min(doubledMemory(record, queue), most));
        } else if (isRefused(queue, stated)) {
            decisions.record(new Event.Refused(record.job().serial(), whyNot(queue, stated)));
        } else {
            parked.add(parked.queueFor(record, requiredBuild(record)), record, stated);
        }
    }

    void admitAt(JobRecord record, long millis) {
        setHeld(record, false);
        delayed.computeIfAbsent(millis, due -> new ArrayList<>()).add(record);
    }

    /** Takes these jobs out of the queues, and off their delay. */
    void withdraw(BitSet serials) {
        backlog.removeAll(serials);
        parked.removeAll(serials);
        delayed.values()
                .forEach(records ->
                        records.removeIf(record -> serials.get(record.job().serial())));
        delayed.values().removeIf(List::isEmpty);
    }

    /** Admits the jobs whose delay is over or that new hosts can take. Returns whether hosts may have new work. */
    boolean update(long now) {
        boolean changed = hostsHaveChanged;
        if (hostsHaveChanged && !fencesBySerial.isEmpty()) {
            fencesBySerial.values().removeIf(until -> until < now);
        }
        if (hostsHaveChanged && knowsHosts()) {
            readmitAffected();
        }
        hostsHaveChanged = false;
        while (!delayed.isEmpty() && delayed.firstKey() <= now) {
            admitAll(delayed.pollFirstEntry().getValue());
            changed = true;
        }
        return changed;
    }

    /** Under {@code --allocations}, stops waiting for a host that fits. Returns whether any job was refused. */
    boolean refuseParked() {
        int before = state.waiting();
        if (!policy.stay() && knowsHosts()) {
            List<JobRecord> records = new ArrayList<>();
            List.copyOf(parked.queues()).forEach(queue -> records.addAll(parked.removeLargerThan(queue, -1)));
            refuses = true;
            admitAll(records);
            refuses = false;
        }
        return state.waiting() < before;
    }

    /** Explains why a job is refused or parked. At least one host must be taking jobs. */
    String whyNot(JobQueue queue, long memory) {
        return memoryLimit(queue).reasons().computeIfAbsent(memory, unexplained -> {
            List<HostState> hosts = isRefused(queue, memory) ? pool.ever() : pool.open();
            return UnmetNeeds.explain(queue, memory, hosts, policy.coresPerWorker());
        });
    }

    private void setHeld(JobRecord record, boolean isHeld) {
        if (isHeld != isHeld(record)) {
            held.set(record.job().serial(), isHeld);
            heldByPriority.merge(
                    record.job().needs().priority(),
                    isHeld ? 1 : -1,
                    (count, change) -> count + change == 0 ? null : count + change);
        }
    }

    private boolean knowsHosts() {
        return allReported && !pool.open().isEmpty();
    }

    private boolean isRefused(JobQueue queue, long memory) {
        return refuses && memory > memoryLimit(queue).ever();
    }

    private MemoryLimit memoryLimit(JobQueue queue) {
        MemoryLimit memoryLimit = memoryLimits.get(queue.key);
        if (memoryLimit == null) {
            long now = queue.maxMemory(pool.open());
            memoryLimit = new MemoryLimit(now, policy.stay() ? now : queue.maxMemory(pool.ever()), new HashMap<>());
            memoryLimits.put(queue.key, memoryLimit);
        }
        return memoryLimit;
    }

    /** After hosts have changed, admits again just those jobs that have begun or ceased to fit. */
    private void readmitAffected() {
        List<JobRecord> moved = new ArrayList<>();
        for (JobQueue queue : List.copyOf(parked.queues())) {
            moved.addAll(parked.removeUpTo(queue, memoryLimit(queue).now()));
        }
        for (JobQueue queue : List.copyOf(backlog.queues())) {
            moved.addAll(backlog.removeLargerThan(queue, memoryLimit(queue).now()));
        }
        admitAll(moved);
    }

    private void admitAll(List<JobRecord> records) {
        for (JobRecord record : records) {
            admit(record);
        }
    }

    /**
     * The build that the job must use, or empty for any. Under {@code --same-build} that is the build of its last
     * attempt, unless the job failed because that build is broken.
     */
    private String requiredBuild(JobRecord record) {
        if (!policy.sameBuild()) {
            return "";
        }
        boolean broken = record.retries().failedBuilds().contains(record.build())
                && !record.retries().continues()
                && state.statistics()
                        .host(record.host())
                        .buildHealth(record.build())
                        .isRetired();
        return broken ? "" : record.build();
    }

    /**
     * The job's {@code mem=} after running out of memory. The whole limit doubles each time, including the build's
     * {@code mem=}, which is then subtracted again.
     */
    private static long doubledMemory(JobRecord record, JobQueue queue) {
        long stated = record.job().needs().memory();
        long builds = 0;
        for (Demand demand : queue.demands) {
            builds += demand.build.name().equals(record.build()) ? demand.resources.memory() : 0;
        }
        double limit = Math.scalb((double) (stated + builds), record.retries().doublings());
        return (long) Math.min(limit, Long.MAX_VALUE / 4.0) - builds;
    }
}
