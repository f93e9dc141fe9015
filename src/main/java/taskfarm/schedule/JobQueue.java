package taskfarm.schedule;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Needs;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.DependencyGraph;
import taskfarm.state.JobRecord;
import taskfarm.state.RetryState;

/**
 * Waiting jobs whose needs differ only in {@code time=} and {@code mem=}. Jobs with neither that come in queue order are kept in a FIFO, at four bytes each, and the others in a {@link JobTree}.
 */
final class JobQueue {
    final String key;
    /** The needs of one of its jobs. They hold for all, except for the time and memory. */
    final Needs needs;
    /** The retry state of one of its jobs. Only the parts that {@link Backlog} puts into the key hold for all. */
    final RetryState retries;
    /** One for each build that its jobs may use. */
    final List<Demand> demands;

    private final DependencyGraph graph;
    private final JobTree tree = new JobTree();
    private final ArrayDeque<JobRecord> plainJobs = new ArrayDeque<>();
    /** The first job of the FIFO; {@code plainJobs} holds those behind it. */
    private @Nullable WaitingJob front;

    private @Nullable WaitingJob back;
    private long largestMemory;

    JobQueue(String key, Needs needs, RetryState retries, List<Demand> demands, DependencyGraph graph) {
        this.graph = graph;
        this.key = key;
        this.needs = needs;
        this.retries = retries;
        this.demands = demands;
    }

    int size() {
        return tree.size() + (front == null ? 0 : 1 + plainJobs.size());
    }

    void add(JobRecord record, long memory) {
        WaitingJob job = waiting(record, memory);
        if (memory > 0 || job.time > 0 || (front != null && back != null && !back.precedes(job))) {
            tree.add(job);
            largestMemory = Math.max(largestMemory, memory);
        } else if (front == null) {
            front = job;
            back = job;
        } else {
            plainJobs.add(record);
            back = job;
        }
    }

    private WaitingJob waiting(JobRecord record, long memory) {
        return new WaitingJob(record, memory, graph.tailOf(record.job().serial()));
    }

    void remove(WaitingJob job) {
        if (job.is(front)) {
            JobRecord next = plainJobs.poll();
            front = next == null ? null : waiting(next, 0);
        } else {
            tree.remove(job);
        }
    }

    /** The first job that needs no more memory than this and is expected to end within the window. */
    @Nullable
    WaitingJob first(long memory, TimeWindow window) {
        TimeWindow within = windowFor(window);
        WaitingJob first = tree.first(memory, within.maxStatedMillis());
        if (front != null && memory >= 0 && (first == null || front.precedes(first))) {
            first = front;
        }
        return first != null && within.admits(first.time) ? first : null;
    }

    /** The first job in queue order. The queue must not be empty. */
    WaitingJob head() {
        return Objects.requireNonNull(first(Long.MAX_VALUE, TimeWindow.ENDLESS));
    }

    /** A job that can save its state starts however little time is left. */
    TimeWindow windowFor(TimeWindow window) {
        return needs.checkpoint() != 0 && window.endsAllocation() ? TimeWindow.ENDLESS : window;
    }

    int countOutside(TimeWindow window) {
        TimeWindow within = windowFor(window);
        int unstated = size() - tree.countLongerThan(0);
        return tree.countLongerThan(within.maxStatedMillis()) + (within.admitsUnstated() ? 0 : unstated);
    }

    /** The largest {@code mem=} that the host could ever take with any build; negative where it can take no job. */
    long maxMemory(HostState host) {
        long most = -1;
        for (int i = 0; i < demands.size(); i++) {
            most = Math.max(most, demands.get(i).memoryLeft(host, host.capacity()));
        }
        return most;
    }

    /** The same for any of these hosts, or with {@code ranks=} for each rank of a job on several. */
    long maxMemory(List<HostState> hosts) {
        long most = -1;
        for (HostState host : hosts) {
            most = Math.max(most, maxMemory(host));
        }
        if (needs.ranks() <= 1) {
            return most;
        }
        long fitting = -1;
        while (fitting < most) {
            long tried = fitting + (most - fitting + 1) / 2;
            if (demands.stream().anyMatch(demand -> HostGroup.mostRanks(hosts, demand, tried) >= needs.ranks())) {
                fitting = tried;
            } else {
                most = tried - 1;
            }
        }
        return fitting;
    }

    /** No job in it has a larger {@code mem=}. */
    long largestMemory() {
        return largestMemory;
    }

    void removeAll(BitSet serials) {
        plainJobs.removeIf(record -> serials.get(record.job().serial()));
        if (front != null && serials.get(front.record.job().serial())) {
            remove(front);
        }
        for (WaitingJob job : tree.largerThan(-1)) {
            if (serials.get(job.record.job().serial())) {
                tree.remove(job);
            }
        }
    }

    /** Takes out the jobs that need more memory than this: all of them, where it is negative. */
    List<JobRecord> removeLargerThan(long memory) {
        List<JobRecord> removed = new ArrayList<>();
        if (memory >= largestMemory) {
            return removed;
        }
        for (WaitingJob job : tree.largerThan(memory)) {
            tree.remove(job);
            removed.add(job.record);
        }
        while (memory < 0 && front != null) {
            removed.add(front.record);
            remove(front);
        }
        largestMemory = Math.max(0, memory);
        return removed;
    }
}
