package taskfarm.master;

import java.util.Set;
import taskfarm.batch.Releasable;
import java.util.Map;
import taskfarm.os.Platform;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;

/** Gives hosts back once their agents have left. The batch system is asked on another thread, about one batch of hosts at a time. */
final class HostReleases {
private final Releasable allocation;
private final Platform platform;
private final Master master;
private final Set<Integer> dismissed = new HashSet<>();
private final Map<Integer, String> vacant = new LinkedHashMap<>();
private boolean asking;

HostReleases(Releasable allocation, Platform platform, Master master) {
this.allocation = allocation;
this.platform = platform;
this.master = master;
}

boolean mayRelease(String host) {
return allocation.mayRelease(host);
}

void dismissed(int hostId) {
dismissed.add(hostId);
}

void agentLeft(int hostId, String host) {
if (dismissed.remove(hostId)) {
vacant.put(hostId, host);
ask();
}
}

private void ask() {
if (asking || vacant.isEmpty()) {
return;
}
asking = true;
List<Integer> ids = List.copyOf(vacant.keySet());
List<String> hosts = List.copyOf(vacant.values());
vacant.clear();
platform.start("release", () -> {
String refusal = allocation.release(hosts);
var unused = master.carryOut((planner, now) -> {
planner.released(ids, refusal, now);
asking = false;
ask();
return true;
});
});
}
}
