package taskfarm.master;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArraySet;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.protocol.Message;

/** The master's agents: which carries which workers, and what is to be sent to whom when the step is stored. */
final class AgentConnections {
    private final Set<AgentConnection> attached = new CopyOnWriteArraySet<>();
    private final Platform platform;
    private final TreeMap<Integer, AgentConnection> byFirstWorker = new TreeMap<>();
    private final Map<String, Integer> sharedHostIds = new HashMap<>();
    private final List<AgentConnection> withUnsent = new ArrayList<>();
    private int lastHostId;

    private boolean dismissed;

    AgentConnections(Platform platform) {
        this.platform = platform;
    }

    /** Any thread may call it. */
    synchronized void attach(AgentConnection agent) {
        if (dismissed) {
            agent.sendInstead(new Message.Dismiss(Signal.TERM));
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
    }

    Set<AgentConnection> attached() {
        return attached;
    }

    AgentConnection ofWorker(int worker) {
        return byFirstWorker.floorEntry(worker).getValue();
    }

    void sendToWorker(int worker, Message message) {
        send(ofWorker(worker), message);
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
            agent.sendInstead(new Message.Dismiss(Signal.TERM));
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
            } else if (input instanceof MasterInput.Heard heard && saysBye(heard.messages())) {
                attached.remove(heard.agent());
            }
        }
        return Duration.ofNanos(fencedUntil - platform.nanoTime());
    }

    private static boolean saysBye(List<Message> messages) {
        return !messages.isEmpty() && messages.get(messages.size() - 1) instanceof Message.Bye;
    }
}
