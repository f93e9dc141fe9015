package taskfarm.master;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.protocol.Message;
import taskfarm.state.Roster;

/** The master's agents: which carries which workers, and what is to be sent to whom when the step is stored. */
final class AgentConnections {
    private final Set<AgentConnection> attached = new CopyOnWriteArraySet<>();
    private final Platform platform;
    private final boolean masterMoves;
    private final TreeMap<Integer, AgentConnection> byFirstWorker = new TreeMap<>();

    /** A job's orders may be sent again after one of its hosts has gone, so these are never removed. */
    private final TreeMap<Integer, Long> marksByFirstWorker = new TreeMap<>();

    private final Map<String, Integer> sharedHostIds = new HashMap<>();
    private final List<AgentConnection> withUnsent = new ArrayList<>();
    private int lastHostId;

    private boolean dismissed;

    /** @param masterMoves whether an agent that comes too late for this master is left to wait for the next */
    AgentConnections(Platform platform, boolean masterMoves) {
        this.platform = platform;
        this.masterMoves = masterMoves;
    }

    /** Takes over the hosts of an earlier master. */
    void adopt(Roster roster, Duration hostTimeout, InputQueue inbox) {
        for (Event.Joined joined : roster.hosts()) {
            lastHostId = Math.max(lastHostId, joined.hostId());
            marksByFirstWorker.put(joined.firstWorker(), joined.mark());
            if (roster.isUp(joined.hostId())) {
                AgentConnection away = AgentConnection.away(joined, hostTimeout, inbox);
                attached.add(away);
                setFirstWorker(away, joined.firstWorker());
            }
        }
    }

    /** The connection through which the agent with this mark has had its workers so far; null for none. */
    @Nullable
    AgentConnection withMark(long mark) {
        return byFirstWorker.values().stream()
                .filter(agent -> agent.mark == mark)
                .findFirst()
                .orElse(null);
    }

    /** Gives an agent's workers to its new connection. */
    void replace(AgentConnection earlier, AgentConnection next) {
        byFirstWorker.replaceAll((worker, agent) -> agent.equals(earlier) ? next : agent);
        drop(earlier);
        next.hostId = earlier.hostId;
    }

    /** The linked agents of the batch job at this position. */
    List<AgentConnection> linkedIn(int position) {
        return attached.stream()
                .filter(agent -> agent.position == position && !agent.isAway)
                .toList();
    }

    /** The agents of these hosts, and all others of their batch jobs. */
    List<AgentConnection> withTheirAllocations(List<Integer> hostIds) {
        Set<Integer> positions = attached.stream()
                .filter(agent -> hostIds.contains(agent.hostId) && agent.position > 0)
                .map(agent -> agent.position)
                .collect(Collectors.toSet());
        return attached.stream()
                .filter(agent -> hostIds.contains(agent.hostId) || positions.contains(agent.position))
                .toList();
    }

    boolean hasWorkers(AgentConnection agent) {
        return byFirstWorker.containsValue(agent);
    }

    boolean hasUnsent() {
        return !withUnsent.isEmpty();
    }

    /** Any thread may call it. */
    synchronized void attach(AgentConnection agent) {
        if (dismissed) {
            dismiss(agent);
            return;
        }
        attached.add(agent);
        agent.listen(platform);
    }

    /** Each agent gets a new id, except that the ranks of a site's starter share that of their host. */
    int hostIdFor(Message.Hello hello) {
        if (!hello.sharesHost()) {
            return ++lastHostId;
        }
        return sharedHostIds.computeIfAbsent(hello.host().name(), name -> ++lastHostId);
    }

    void setFirstWorker(AgentConnection agent, int firstWorker) {
        byFirstWorker.put(firstWorker, agent);
        marksByFirstWorker.put(firstWorker, agent.mark);
    }

    Set<AgentConnection> attached() {
        return attached;
    }

    long markOfWorker(int worker) {
        return marksByFirstWorker.floorEntry(worker).getValue();
    }

    void sendToWorker(int worker, Message message) {
        send(byFirstWorker.floorEntry(worker).getValue(), message);
    }

    void send(AgentConnection agent, Message message) {
        if (agent.queue(message)) {
            withUnsent.add(agent);
        }
    }

    void flush() {
        for (int i = 0; i < withUnsent.size(); i++) {
            withUnsent.get(i).flush();
        }
        withUnsent.clear();
    }

    /** Gives up the peer and the other ranks of its host. Whatever they send from now on is ignored. */
    void drop(AgentConnection lost) {
        for (AgentConnection agent : List.copyOf(attached)) {
            if (agent.equals(lost) || (lost.hostId != 0 && agent.hostId == lost.hostId)) {
                agent.gone = true;
                attached.remove(agent);
                agent.close(platform);
            }
        }
        byFirstWorker.values().removeIf(agent -> agent.gone);
        withUnsent.removeIf(agent -> agent.gone);
    }

    /**
     * Sends the termination message, and waits until each agent has answered that nothing runs, or is lost. Returns how much
     * longer the jobs of a lost one may still be running.
     */
    Duration dismiss(Duration patience, InputQueue inbox) {
        synchronized (this) {
            dismissed = true;
        }
        for (AgentConnection agent : attached) {
            dismiss(agent);
        }
        long deadline = platform.nanoTime() + patience.toNanos();
        long fencedUntil = platform.nanoTime();
        while (!attached.isEmpty() && platform.nanoTime() < deadline) {
            MasterInput input = inbox.poll();
            if (input == null) {
                inbox.await(Duration.ofNanos(deadline - platform.nanoTime()));
            } else if (input instanceof MasterInput.Lost lost && attached.remove(lost.agent())) {
                fencedUntil =
                        Math.max(fencedUntil, platform.nanoTime() + lost.fence().toNanos());
            } else if (input instanceof MasterInput.Disconnected closed && attached.remove(closed.agent())) {
                fencedUntil = Math.max(fencedUntil, platform.nanoTime() + AgentConnection.CLOSED_FENCE.toNanos());
            } else if (input instanceof MasterInput.Heard heard && saysBye(heard.messages())) {
                attached.remove(heard.agent());
            }
        }
        return Duration.ofNanos(fencedUntil - platform.nanoTime());
    }

    private void dismiss(AgentConnection agent) {
        if (masterMoves && !agent.isWelcomed()) {
            attached.remove(agent);
        } else {
            agent.sendInstead(new Message.Dismiss(Signal.TERM));
        }
    }

    private static boolean saysBye(List<Message> messages) {
        return !messages.isEmpty() && messages.get(messages.size() - 1) instanceof Message.Bye;
    }
}
