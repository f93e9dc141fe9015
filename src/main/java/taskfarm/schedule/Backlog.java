package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.DependencyGraph;
import taskfarm.state.JobRecord;
import taskfarm.state.RetryState;

/**
 * The jobs that wait for a host, with one {@link JobQueue} for each combination of needs. Placement looks at each queue
 * and never at each job, so a long list doesn't slow it.
 */
final class Backlog {
    private final Map<String, JobQueue> byKey = new HashMap<>();
    private final List<JobQueue> queues = new ArrayList<>();
    private final List<JobQueue> mpiQueues = new ArrayList<>();
    private final List<Build> builds;
    private final Policy policy;
    private final DependencyGraph graph;
    private final BitSet handedOut = new BitSet();
    private @Nullable JobQueue latest;
    private Needs latestNeeds = Needs.NONE;
    private String latestBuild = "";
    private long longestTime;
    private int lowestPriority = Integer.MAX_VALUE;

    private boolean hasEmptiedQueue;
    private boolean hasHadMpiJobs;

    Backlog(List<Build> builds, Policy policy, DependencyGraph graph) {
        this.builds = builds;
        this.policy = policy;
        this.graph = graph;
    }

    /** A new, empty backlog for the same builds. */
    Backlog emptyCopy() {
        return new Backlog(builds, policy, graph);
    }

    /** Sorts jobs into queue order, because a million enter a {@link JobTree} several times as fast when sorted. */
    static List<JobRecord> longestFirst(List<JobRecord> records) {
        long[] keys = new long[records.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = (-Math.min(WaitingJob.timeOf(records.get(i)), Integer.MAX_VALUE) << Integer.SIZE) | i;
        }
        Arrays.sort(keys);
        List<JobRecord> sorted = new ArrayList<>(keys.length);
        for (long key : keys) {
            sorted.add(records.get((int) key));
        }
        return sorted;
    }

    /** Only the queues that hold a job. */
    List<JobQueue> queues() {
        return queues;
    }

    /** Those among them whose jobs have {@code ranks=}. */
    List<JobQueue> mpiQueues() {
        return mpiQueues;
    }

    boolean hasHadMpiJobs() {
        return hasHadMpiJobs;
    }

    boolean hasMpiJobBefore(WaitingJob waiting) {
        return !mpiQueues.isEmpty()
                && mpiQueues.stream().anyMatch(queue -> queue.head().precedes(waiting));
    }

    /** Whether any job waits for a whole GPU of the sort that the host has. */
    boolean wantsWholeGpuOf(HostState host) {
        return queues.stream()
                .flatMap(queue -> queue.demands.stream())
                .anyMatch(demand -> demand.resources.gpus() > 0 && demand.memoryLeft(host, host.capacity()) >= 0);
    }

    boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Whether the host, once idle, could take any job that is within the window. */
    boolean hasAny(HostState host, TimeWindow window) {
        for (JobQueue queue : queues) {
            if (queue.first(queue.maxMemory(host), window) != null) {
                return true;
            }
        }
        return false;
    }

    /** Whether the job waits in a worker's queue, and so must not enter one here. */
    boolean isHandedOut(int serial) {
        return handedOut.get(serial);
    }

    void setHandedOut(int serial, boolean out) {
        handedOut.set(serial, out);
    }

    /** Whether no job that was ever added has a lower priority. */
    boolean isLeastUrgent(WaitingJob waiting) {
        return waiting.priority == lowestPriority;
    }

    boolean outranksAny(Job job) {
        return job.needs().priority() > lowestPriority;
    }

    /** Whether any queue has run empty since the last call. */
    boolean takeEmptiedQueue() {
        boolean has = hasEmptiedQueue;
        hasEmptiedQueue = false;
        return has;
    }

    /** The longest {@code time=} that was ever added, in milliseconds. */
    long longestTime() {
        return longestTime;
    }

    /**
     * The queue for a job that must use this build, or may use any where the name is empty. A new queue becomes part of
     * the backlog only with {@link #add}.
     */
    @SuppressWarnings("ReferenceEquality") // A long list's jobs share these objects, and so need no key built for each.
    JobQueue queueFor(JobRecord record, String build) {
        Needs needs = record.job().needs();
        JobQueue queue = latest;
        if (queue != null
                && queue.size() > 0
                && needs == latestNeeds
                && record.retries() == queue.retries
                && build.equals(latestBuild)) {
            return queue;
        }
        String key = key(needs, record.retries(), build);
        key = policy.limits().containsKey(needs.name()) ? key + "\0" + needs.name() : key;
        latest = byKey.get(key);
        latestNeeds = needs;
        latestBuild = build;
        return latest != null ? latest : new JobQueue(key, needs, record.retries(), demands(needs, build), graph);
    }

    void add(JobQueue queue, JobRecord record, long memory) {
        if (queue.size() == 0) {
            byKey.put(queue.key, queue);
            queues.add(queue);
            if (queue.needs.ranks() > 0) {
                mpiQueues.add(queue);
                hasHadMpiJobs = true;
            }
        }
        queue.add(record, memory);
        lowestPriority = Math.min(lowestPriority, record.job().needs().priority());
        longestTime = Math.max(longestTime, WaitingJob.timeOf(record));
    }

    void remove(JobQueue queue, WaitingJob waiting) {
        queue.remove(waiting);
        dropIfEmpty(queue);
    }

    List<JobRecord> removeLargerThan(JobQueue queue, long memory) {
        List<JobRecord> removed = queue.removeLargerThan(memory);
        dropIfEmpty(queue);
        return removed;
    }

    List<JobRecord> removeUpTo(JobQueue queue, long memory) {
        List<JobRecord> removed = new ArrayList<>();
        for (WaitingJob next; (next = queue.first(memory, TimeWindow.ENDLESS)) != null; ) {
            queue.remove(next);
            removed.add(next.record);
        }
        dropIfEmpty(queue);
        return removed;
    }

    void removeAll(BitSet serials) {
        for (JobQueue queue : List.copyOf(queues)) {
            queue.removeAll(serials);
            dropIfEmpty(queue);
        }
    }

    private void dropIfEmpty(JobQueue queue) {
        if (queue.size() == 0) {
            byKey.remove(queue.key);
            queues.remove(queue);
            mpiQueues.remove(queue);
            hasEmptiedQueue = true;
        }
    }

    private List<Demand> demands(Needs needs, String only) {
        List<Demand> demands = new ArrayList<>();
        for (int i = 0; i < builds.size(); i++) {
            if (only.isEmpty() || only.equals(builds.get(i).name())) {
                demands.add(new Demand(needs, builds.get(i), i, Math.max(1, policy.coresPerWorker())));
            }
        }
        return demands.isEmpty() ? demands(needs, "") : demands;
    }

    /**
     * Jobs with equal keys share a queue. The key is a string and not a record, because the first call of a record's
     * {@code hashCode} adds tens of milliseconds to start-up.
     */
    private static String key(Needs needs, RetryState retries, String build) {

        boolean noHistory = retries.failedOn().isEmpty() && retries.hostsLost() == 0 && build.isEmpty();
        if (noHistory
                && Demand.takesAnyHost(needs)
                && (needs.cores() | needs.gpus() | needs.checkpoint() | needs.ranks()) == 0) {
            return "";
        }
        // Only the first job of a queue is laid out over the hosts, so MPI jobs must not differ in memory.
        return (needs.ranks() == 0 ? "" : needs.ranks() + " " + needs.memory()) + "\n" + needs.gpuShare() + "\n"
                + needs.cores() + "\n" + needs.gpus() + "\n" + needs.mhz() + "\n" + needs.checkpoint()
                + "\n"
                + needs.host() + "\n" + needs.arch() + "\n" + String.join(",", needs.cpuFlags()) + "\n"
                + retries.hostsLost() + "\n" + retries.failedOn() + "\n" + build + "\n"
                + String.join("\n", retries.failedBuilds());
    }
}
