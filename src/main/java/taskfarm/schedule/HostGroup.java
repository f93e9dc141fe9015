package taskfarm.schedule;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The hosts of one allocation or hostfile, which an MPI job may span. */
final class HostGroup {
    final String name;

    /** Those that take new jobs, in the order of joining. */
    final List<HostState> open = new ArrayList<>();

    /** For the first MPI job in queue order, while that doesn't fit. */
    @Nullable
    MpiReservation reservation;

    HostGroup(String name) {
        this.name = name;
    }

    /** The most ranks that any one group among these hosts holds when idle, where each rank states so much memory. */
    static long mostRanks(List<HostState> hosts, Demand demand, long memory) {
        Map<HostGroup, Long> byGroup = new HashMap<>();
        long most = 0;
        for (HostState host : hosts) {
            long ranks = demand.accepts(host) ? host.capacity().holds(demand.with(memory)) : 0;
            most = Math.max(most, byGroup.merge(host.group, ranks, Long::sum));
        }
        return most;
    }
}
