package taskfarm.schedule;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.state.JobRecord;

/**
 * Waiting jobs in the order of {@link WaitingJob#precedes}. It is a treap in which each node knows the smallest
 * {@code mem=} and the range of {@code time=} in its subtree. Where the order is that of the times, as in a flat list, the
 * first job within given limits of time and memory is thus found in logarithmic time.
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
        return countLongerThan(root, time);
    }

    /** This takes linear time. */
    List<WaitingJob> largerThan(long memory) {
        List<WaitingJob> found = new ArrayList<>();
        collect(root, memory, found);
        return found;
    }

    private static int countLongerThan(@Nullable WaitingJob node, long time) {
        if (node == null || node.maxTime <= time) {
            return 0;
        }
        return node.minTime > time
                ? node.size
                : countLongerThan(node.left, time) + (node.time > time ? 1 : 0) + countLongerThan(node.right, time);
    }

    private static @Nullable WaitingJob first(@Nullable WaitingJob node, long maxMemory, long maxTime) {
        if (node == null || node.minMemory > maxMemory || node.minTime > maxTime) {
            return null;
        }
        WaitingJob earlier = first(node.left, maxMemory, maxTime);
        if (earlier != null) {
            return earlier;
        }
        return node.time <= maxTime && node.memory <= maxMemory ? node : first(node.right, maxMemory, maxTime);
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
        node.minMemory = node.memory;
        node.minTime = node.time;
        node.maxTime = node.time;
        include(node, left);
        include(node, right);
        return node;
    }

    private static int size(@Nullable WaitingJob node) {
        return node == null ? 0 : node.size;
    }

    private static void include(WaitingJob node, @Nullable WaitingJob child) {
        if (child != null) {
            node.minMemory = Math.min(node.minMemory, child.minMemory);
            node.minTime = Math.min(node.minTime, child.minTime);
            node.maxTime = Math.max(node.maxTime, child.maxTime);
        }
    }

    /** The treap's priority. It is a hash instead of the usual random number, so that runs are reproducible. */
    private static long priority(WaitingJob node) {
        long mixed = node.record.job().serial() * 0x9E3779B97F4A7C15L;
        return (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
    }

    /** A job in a {@link JobQueue}. It doubles as a node of that queue's {@link JobTree}. */
    static final class WaitingJob {
        final JobRecord record;

        /** That of a {@code retry} in the upper half, and its {@code priority=} in the lower. */
        final long priority;

        /** Its {@code time=}, and that of the longest chain of jobs that wait for it. */
        final long path;

        /** Its {@code time=} in milliseconds; 0 for none. */
        final long time;
        /** Its {@code mem=}, after any doubling. */
        final long memory;

        @Nullable
        WaitingJob left;

        @Nullable
        WaitingJob right;

        long minMemory;
        long minTime;
        long maxTime;
        int size;
        /** How many hosts hold a {@link Reservation} for it. */
        int reservations;

        WaitingJob(JobRecord record, long memory, long tail) {
            this.record = record;
            this.priority = ((long) record.retryRank() << Integer.SIZE)
                    + record.job().needs().priority();
            this.path = timeOf(record) + tail;
            this.time = timeOf(record);
            this.memory = memory;
        }

        static long timeOf(JobRecord record) {
            Duration stated = record.job().needs().time();
            return stated == null ? 0 : Math.max(1, stated.toMillis());
        }

        /** The highest priority first, then the longest path, then file order. */
        boolean precedes(WaitingJob other) {
            if (priority != other.priority) {
                return priority > other.priority;
            }
            if (path != other.path) {
                return path > other.path;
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
