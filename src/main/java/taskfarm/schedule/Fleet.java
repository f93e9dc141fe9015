package taskfarm.schedule;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;

/** This master's hosts. */
final class Fleet {
    private final List<Member> all = new ArrayList<>();
    private final List<Member> open = new ArrayList<>();
    private final Map<Integer, Member> up = new HashMap<>();
    private int nextWorker = 1;
    private boolean lastRanOut;

    /** In the order of joining, the lost ones too. */
    List<Member> all() {
        return all;
    }

    /** Those that take jobs. */
    List<Member> open() {
        return open;
    }

    /** Null once it is lost. */
    @Nullable
    Member find(int hostId) {
        return up.get(hostId);
    }

    int nextWorker() {
        return nextWorker;
    }

    Member join(Event.Joined joined, HostRecord record, Policy policy) {
        Member member = up.get(joined.hostId());
        if (member == null) {
            member = new Member(
                    joined.hostId(),
                    all.size(),
                    joined.host(),
                    record,
                    policy,
                    joined.time().toEpochMilli());
            up.put(member.id, member);
            all.add(member);
            open.add(member);
        }
        member.addWorkers(nextWorker, joined.workers());
        nextWorker += joined.workers();
        return member;
    }

    void close(Member member, long now) {
        if (member.open) {
            member.open = false;
            member.ranOut = member.deadline.isNear(now);
            member.reservation.release();
            open.remove(member);
            lastRanOut = member.ranOut;
        }
    }

    void remove(Member member) {
        up.remove(member.id);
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
        for (Member member : open) {
            if (now < member.pausedUntil) {
                return true;
            }
        }
        return false;
    }

    /** The largest {@code mem=} that any of these hosts could take in this lane; negative where none takes any. */
    static long mostMemory(List<Member> members, Lane lane) {
        long most = -1;
        for (Member member : members) {
            most = Math.max(most, lane.mostMemory(member));
        }
        return most;
    }

    static boolean anyHolds(List<Member> members, Lane lane, long memory) {
        for (Member member : members) {
            if (lane.mostMemory(member) >= memory) {
                return true;
            }
        }
        return false;
    }
}
