package taskfarm.schedule;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;

/** This master's hosts. */
final class Fleet {
    private final List<Grant> all = new ArrayList<>();
    private final List<Grant> open = new ArrayList<>();
    private final Map<Integer, Grant> up = new HashMap<>();
    private int nextWorker = 1;
    private boolean lastRanOut;

    /** In the order of joining, the lost ones too. */
    List<Grant> all() {
        return all;
    }

    /** Those that take jobs. */
    List<Grant> open() {
        return open;
    }

    /** Null once it is lost. */
    @Nullable
    Grant find(int hostId) {
        return up.get(hostId);
    }

    int nextWorker() {
        return nextWorker;
    }

    Grant join(Event.Joined joined, HostRecord record, Policy policy) {
        Grant grant = up.get(joined.hostId());
        if (grant == null) {
            grant = new Grant(
                    joined.hostId(),
                    all.size(),
                    joined.host(),
                    record,
                    policy,
                    joined.time().toEpochMilli());
            up.put(grant.id, grant);
            all.add(grant);
            open.add(grant);
        }
        grant.addWorkers(nextWorker, joined.workers());
        nextWorker += joined.workers();
        return grant;
    }

    void close(Grant grant, long now) {
        if (grant.open) {
            grant.open = false;
            grant.ranOut = grant.deadline.isNear(now);
            grant.reservation.release();
            open.remove(grant);
            lastRanOut = grant.ranOut;
        }
    }

    void remove(Grant grant) {
        up.remove(grant.id);
    }

    /** Whether no host is left, and the last went with its allocation. */
    boolean ranOut() {
        return open.isEmpty() && lastRanOut;
    }

    /** Of the master's own allocation, whose hosts come before any that is lent to the run. */
    boolean isEndNear(long now) {
        return !all.isEmpty() && all.get(0).deadline.isNear(now);
    }

    boolean isAnyPaused(long now) {
        for (Grant grant : open) {
            if (now < grant.pausedUntil) {
                return true;
            }
        }
        return false;
    }

    /** The largest {@code mem=} that any of these hosts could take in this lane; negative where none takes any. */
    static long mostMemory(List<Grant> grants, Lane lane) {
        long most = -1;
        for (Grant grant : grants) {
            most = Math.max(most, lane.mostMemory(grant));
        }
        return most;
    }

    static boolean anyHolds(List<Grant> grants, Lane lane, long memory) {
        for (Grant grant : grants) {
            if (lane.mostMemory(grant) >= memory) {
                return true;
            }
        }
        return false;
    }
}
