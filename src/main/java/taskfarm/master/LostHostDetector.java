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
    private volatile BooleanSupplier cutOff = () -> false;
    private volatile int ownPosition;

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

    /**
     * Has the master hand over where all other allocations fall silent together, and the supplier finds that this host is
     * the one that is cut off. It may still see the run folder, so no other host would take over by itself.
     */
    void handOverIfCutOff(int position, BooleanSupplier isCutOff) {
        ownPosition = position;
        cutOff = isCutOff;
    }

    /** Only the first call has any effect. */
    void start() {
        if (!started.getAndSet(true)) {
            platform.start("lost-hosts", this::watch);
        }
    }

    private boolean othersHaveJustFallenSilent() {
        return agents.stream()
                        .filter(agent -> agent.isWelcomed() && agent.position != ownPosition)
                        .mapToLong(agent -> agent.heartbeats.periodsPastAQuarter())
                        .min()
                        .orElse(-1)
                == 0;
    }

    private void watch() {
        while (true) {
            platform.sleep(HeartbeatMonitor.period(hostTimeout));
            if (agents.stream().anyMatch(agent -> agent.heartbeats.isHalfway()) && suspended.getAsBoolean()) {
                agents.forEach(agent -> agent.heartbeats.heard());
            }
            if (ownPosition > 0 && othersHaveJustFallenSilent() && cutOff.getAsBoolean()) {
                inbox.post(new MasterInput.HandOver());
            }
            for (AgentConnection agent : agents) {
                if (agent.tickAndCheckTimeout()) {
                    inbox.post(new MasterInput.Lost(agent, "silent for " + Units.duration(hostTimeout), agent.fence()));
                }
            }
        }
    }
}
