package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;

/** This master's hosts. A pool sees any number come and go, so of those that are gone it keeps one of each sort. */
final class Fleet {
    private final Map<Integer, Member> up = new LinkedHashMap<>();
    private final List<Member> open = new ArrayList<>();
    private final Map<String, Member> closedBySort = new LinkedHashMap<>();
    private @Nullable Member first;
    private int joins;
    private int nextWorker = 1;
    private boolean lastRanOut;

    /** Those that aren't lost, and so may be running jobs. */
    Collection<Member> up() {
        return up.values();
    }

    /** Those that take jobs, and one of each sort that once did. */
    List<Member> ever() {
        List<Member> ever = new ArrayList<>(open);
        ever.addAll(closedBySort.values());
        return ever;
    }

    /** Those that take jobs, in the order of joining. */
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
                    joins++,
                    joined.host(),
                    record,
                    policy,
                    joined.time().toEpochMilli());
            up.put(member.id, member);
            open.add(member);
            first = first == null ? member : first;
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
            closedBySort.put(member.sort(), member);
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
        return first != null && first.deadline.isNear(now);
    }

    boolean isAnyPaused(long now) {
        for (Member member : open) {
            if (now < member.pausedUntil) {
                return true;
            }
        }
        return false;
    }
}
