package taskfarm.schedule;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.state.JobRecord;

/**
 * Waiting jobs in queue order: the longest {@code time=} first, then file order. It is a treap in which each node knows
 * the smallest {@code mem=} in its subtree, so the first job within given limits of time and memory is found in
 * logarithmic time.
 */
final class JobTree {
    private @Nullable WaitingJob root;

    int size() {
        return size(root);
    }

    void add(WaitingJob waiting) {
        root = insert(root, waiting);
    }

    void remove(WaitingJob waiting) {
        root = delete(root, waiting);
    }

    @Nullable
    WaitingJob first(long maxMemory, long maxTime) {
        return first(root, maxMemory, maxTime);
    }

    int countLongerThan(long time) {
        int count = 0;
        WaitingJob node = root;
        while (node != null) {
            count += node.time > time ? size(node.left) + 1 : 0;
            node = node.time > time ? node.right : node.left;
        }
        return count;
    }

    /** This takes linear time. */
    List<WaitingJob> largerThan(long memory) {
        List<WaitingJob> found = new ArrayList<>();
        collect(root, memory, found);
        return found;
    }

    private static @Nullable WaitingJob first(@Nullable WaitingJob node, long maxMemory, long maxTime) {
        if (node == null || node.minMemory > maxMemory) {
            return null;
        }
        if (node.time <= maxTime) {
            WaitingJob earlier = first(node.left, maxMemory, maxTime);
            if (earlier != null || node.memory <= maxMemory) {
                return earlier != null ? earlier : node;
            }
        }
        return first(node.right, maxMemory, maxTime);
    }

    private static void collect(@Nullable WaitingJob node, long memory, List<WaitingJob> found) {
        if (node != null) {
            collect(node.left, memory, found);
            if (node.memory > memory) {
                found.add(node);
            }
            collect(node.right, memory, found);
        }
    }

    private static WaitingJob insert(@Nullable WaitingJob node, WaitingJob waiting) {
        if (node == null) {
            return link(waiting, null, null);
        }
        if (waiting.precedes(node)) {
            WaitingJob left = insert(node.left, waiting);
            return priority(left) > priority(node)
                    ? link(left, left.left, link(node, left.right, node.right))
                    : link(node, left, node.right);
        }
        WaitingJob right = insert(node.right, waiting);
        return priority(right) > priority(node)
                ? link(right, link(node, node.left, right.left), right.right)
                : link(node, node.left, right);
    }

    private static @Nullable WaitingJob delete(@Nullable WaitingJob node, WaitingJob waiting) {
        if (node == null) {
            return null;
        } else if (node.is(waiting)) {
            return merge(node.left, node.right);
        }
        return waiting.precedes(node)
                ? link(node, delete(node.left, waiting), node.right)
                : link(node, node.left, delete(node.right, waiting));
    }

    private static @Nullable WaitingJob merge(@Nullable WaitingJob left, @Nullable WaitingJob right) {
        if (left == null || right == null) {
            return left == null ? right : left;
        }
        return priority(left) > priority(right)
                ? link(left, left.left, merge(left.right, right))
                : link(right, merge(left, right.left), right.right);
    }

    private static WaitingJob link(WaitingJob node, @Nullable WaitingJob left, @Nullable WaitingJob right) {
        node.left = left;
        node.right = right;
        node.size = size(left) + 1 + size(right);
        node.minMemory = Math.min(node.memory, Math.min(minMemory(left), minMemory(right)));
        return node;
    }

    private static int size(@Nullable WaitingJob node) {
        return node == null ? 0 : node.size;
    }

    private static long minMemory(@Nullable WaitingJob node) {
        return node == null ? Long.MAX_VALUE : node.minMemory;
    }

    /** The treap's priority. It is a hash instead of the usual random number, so that runs are reproducible. */
    private static long priority(WaitingJob node) {
        long mixed = node.record.job().serial() * 0x9E3779B97F4A7C15L;
        return (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
    }

    /** A job in a {@link JobQueue}. It doubles as a node of that queue's {@link JobTree}. */
    static final class WaitingJob {
        final JobRecord record;

        /** The same for all jobs of a queue, so the tree stays ordered by time. */
        final int priority;

        /** Its {@code time=} in milliseconds; 0 for none. */
        final long time;
        /** Its {@code mem=}, after any doubling. */
        final long memory;

        @Nullable
        WaitingJob left;

        @Nullable
        WaitingJob right;

        long minMemory;
        int size;
        /** How many hosts hold a {@link Reservation} for it. */
        int reservations;

        WaitingJob(JobRecord record, long memory) {
            this.record = record;
            this.priority = record.priority();
            this.time = timeOf(record);
            this.memory = memory;
        }

        static long timeOf(JobRecord record) {
            Duration stated = record.job().needs().time();
            return stated == null ? 0 : Math.max(1, stated.toMillis());
        }

        /** The highest priority first, then the longest {@code time=}, then file order. */
        boolean precedes(WaitingJob other) {
            if (priority != other.priority) {
                return priority > other.priority;
            }
            if (time != other.time) {
                return time > other.time;
            }
            Job mine = record.job();
            Job theirs = other.record.job();
            return mine.line() != theirs.line() ? mine.line() < theirs.line() : mine.serial() < theirs.serial();
        }

        boolean is(@Nullable WaitingJob other) {
            return other != null && record.equals(other.record);
        }
    }
}
