package taskfarm.master;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Keeps agents from joining until {@code --host-setup} has run on their host. Ranks that share a host wait for its first. */
final class HostSetUps {
    private final String line;
    private final Map<Integer, List<Runnable>> joinsByHost = new HashMap<>();
    private final Set<Integer> done = new HashSet<>();
    private final Set<Integer> failed = new HashSet<>();

    HostSetUps(String line) {
        this.line = line;
    }

    /** The line that the next agent of this host is to run; empty for none. */
    String lineFor(int hostId) {
        return joinsByHost.containsKey(hostId) || done.contains(hostId) || failed.contains(hostId) ? "" : line;
    }

    void whenReady(int hostId, Runnable join) {
        if (line.isEmpty() || done.contains(hostId)) {
            join.run();
        } else if (!failed.contains(hostId)) {
            joinsByHost.computeIfAbsent(hostId, first -> new ArrayList<>()).add(join);
        }
    }

    void succeeded(int hostId) {
        done.add(hostId);
        Objects.requireNonNullElse(joinsByHost.remove(hostId), List.<Runnable>of())
                .forEach(Runnable::run);
    }

    /** Returns whether the host was still being set up. */
    boolean giveUp(int hostId) {
        return joinsByHost.remove(hostId) != null && failed.add(hostId);
    }

    boolean hasFailed(int hostId) {
        return failed.contains(hostId);
    }

    boolean anyUnderWay() {
        return !joinsByHost.isEmpty();
    }
}
