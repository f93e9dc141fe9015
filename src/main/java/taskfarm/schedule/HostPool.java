package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.state.HostRecord;

/**
 * The hosts of this master. Under {@code --stay} any number may come and go, so closed hosts are remembered only once
 * for each {@link HostState#deduplicationKey}.
 */
final class HostPool {
    private final Map<Integer, HostState> up = new LinkedHashMap<>();
    private final List<HostState> open = new ArrayList<>();
    private final Map<String, HostState> closedByKey = new LinkedHashMap<>();
    private final Map<String, HostGroup> groups = new LinkedHashMap<>();
    private @Nullable HostState first;
    private int joins;
    private int nextWorker = 1;
    private int workersUp;
    private boolean lastRanOut;

    /** The hosts that aren't lost, and so may be running jobs. */
    Collection<HostState> up() {
        return up.values();
    }

    /** The open hosts and the remembered closed ones. */
    List<HostState> ever() {
        List<HostState> ever = new ArrayList<>(open);
        ever.addAll(closedByKey.values());
        return ever;
    }

    /** The hosts that take new jobs, in the order of joining. */
    List<HostState> open() {
        return open;
    }

    /** Those with an open host. */
    Collection<HostGroup> groups() {
        return groups.values();
    }

    /** Returns null for a host that was lost. */
    @Nullable
    HostState find(int hostId) {
        return up.get(hostId);
    }

    int workersUp() {
        return workersUp;
    }

    int nextWorker() {
        return nextWorker;
    }

    HostState join(Event.Joined joined, Membership membership, HostRecord record, Policy policy) {
        HostState host = up.get(joined.hostId());
        if (host == null) {
            HostGroup group = groups.computeIfAbsent(membership.group(joined.hostId()), HostGroup::new);
            host = new HostState(joined, joins++, group, membership, record, policy);
            group.open.add(host);
            up.put(host.id, host);
            open.add(host);
            first = first == null ? host : first;
        }
        host.addWorkers(joined.firstWorker(), joined.workers());
        nextWorker = joined.firstWorker() + joined.workers();
        workersUp += joined.workers();
        return host;
    }

    void close(HostState host, long now) {
        if (host.open) {
            host.open = false;
            host.ranOut = host.deadline.isNear(now);
            host.reservation.release();
            host.mpiReservation.release();
            open.remove(host);
            host.group.open.remove(host);
            groups.values().removeIf(group -> group.open.isEmpty());
            closedByKey.put(host.deduplicationKey(), host);
            lastRanOut = host.ranOut;
        }
    }

    /** Takes back the closing of a host that the batch system would not take. */
    void reopen(HostState host) {
        host.open = true;
        closedByKey.remove(host.deduplicationKey(), host);
        groups.putIfAbsent(host.group.name, host.group);
        for (List<HostState> hosts : List.of(open, host.group.open)) {
            hosts.add(host);
            hosts.sort(Comparator.comparingInt(each -> each.index));
        }
    }

    void remove(HostState host) {
        up.remove(host.id);
        workersUp -= host.capacity().workers();
    }

    /** Whether no host is open, and the last one was closed because its allocation ended. */
    boolean ranOut() {
        return open.isEmpty() && lastRanOut;
    }

    /**
     * Whether the master's own allocation is about to end. The first host tells, because that allocation's hosts join
     * before those of any other.
     */
    boolean isEndNear(long now) {
        return first != null && first.deadline.isNear(now);
    }

    boolean isAnyPaused(long now) {
        for (HostState host : open) {
            if (now < host.pausedUntil || host.isAway) {
                return true;
            }
        }
        return false;
    }
}
