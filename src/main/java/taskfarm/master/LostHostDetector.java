package taskfarm.master;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import taskfarm.os.Platform;
import taskfarm.os.Units;
import taskfarm.protocol.HeartbeatMonitor;

/**
 * Finds the remote agents that have been silent for the host timeout, and posts {@link MasterInput.Lost} for each. A link
 * that closes is posted by its {@link AgentConnection}. {@code schedule.LostHosts} decides what becomes of their jobs.
 *
 * <p>It has a thread of its own that touches no file, so a step that the journal stalls loses no host.
 */
final class LostHostDetector {
    private final Set<AgentConnection> agents;
    private final InputQueue inbox;
    private final Platform platform;
    private final Duration hostTimeout;
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile BooleanSupplier suspended = () -> false;

    /** @param agents a live view, which this thread may iterate at any time */
    LostHostDetector(Set<AgentConnection> agents, InputQueue inbox, Platform platform, Duration hostTimeout) {
        this.agents = agents;
        this.inbox = inbox;
        this.platform = platform;
        this.hostTimeout = hostTimeout;
    }

    void excuseSilenceWhile(BooleanSupplier hostsAreSuspended) {
        suspended = hostsAreSuspended;
    }

    /** Only the first call has any effect. */
    void start() {
        if (!started.getAndSet(true)) {
            platform.start("lost-hosts", this::watch);
        }
    }

    private void watch() {
        while (true) {
            platform.sleep(HeartbeatMonitor.period(hostTimeout));
            if (agents.stream().anyMatch(agent -> agent.heartbeats.isHalfway()) && suspended.getAsBoolean()) {
                agents.forEach(agent -> agent.heartbeats.heard());
            }
            for (AgentConnection agent : agents) {
                if (agent.owesHeartbeats() && agent.heartbeats.tickAndCheckTimeout()) {
                    inbox.post(new MasterInput.Lost(
                            agent, "silent for " + Units.duration(hostTimeout), HeartbeatMonitor.fence(hostTimeout)));
                }
            }
        }
    }
}
