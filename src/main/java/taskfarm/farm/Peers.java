package taskfarm.farm;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.BooleanSupplier;
import taskfarm.job.Platform;
import taskfarm.job.Signal;

/** The master's agents: which carries which workers, and what is to be sent to whom when the step is stored. */
final class Peers {
    private final Set<Peer> attached = new CopyOnWriteArraySet<>();
    private final Platform platform;
    private final TreeMap<Integer, Peer> byFirstWorker = new TreeMap<>();
    private final Map<String, Integer> sharedHostIds = new HashMap<>();
    private final List<Peer> withUnsent = new ArrayList<>();
    private int lastHostId;
    private boolean watching;
    private boolean dismissed;
    private volatile BooleanSupplier suspended = () -> false;

    Peers(Platform platform) {
        this.platform = platform;
    }

    void excuseSilenceWhile(BooleanSupplier hostsAreSuspended) {
        suspended = hostsAreSuspended;
    }

    /** Any thread may call it. */
    synchronized void attach(Peer peer) {
        if (dismissed) {
            peer.sendInstead(new Message.Dismiss(Signal.TERM));
            return;
        }
        attached.add(peer);
        peer.listen(platform);
        if (peer.isRemote() && !watching) {
            watching = true;
            platform.start("silence", () -> watch(Silence.period(peer.hostTimeout)));
        }
    }

    /** A new id, but for a rank of a host that other ranks share. */
    int hostIdFor(Message.Hello hello) {
        if (!hello.sharesHost()) {
            return ++lastHostId;
        }
        return sharedHostIds.computeIfAbsent(hello.host().name(), name -> ++lastHostId);
    }

    void carries(Peer peer, int firstWorker) {
        byFirstWorker.put(firstWorker, peer);
    }

    Set<Peer> attached() {
        return attached;
    }

    void sendToWorker(int worker, Message message) {
        send(byFirstWorker.floorEntry(worker).getValue(), message);
    }

    void send(Peer peer, Message message) {
        if (peer.queue(message)) {
            withUnsent.add(peer);
        }
    }

    void flush() {
        for (int i = 0; i < withUnsent.size(); i++) {
            withUnsent.get(i).flush();
        }
        withUnsent.clear();
    }

    /** Gives up the peer and the other ranks of its host. Whatever they send from now on is ignored. */
    void drop(Peer lost) {
        for (Peer peer : List.copyOf(attached)) {
            if (peer.equals(lost) || (lost.hostId != 0 && peer.hostId == lost.hostId)) {
                peer.gone = true;
                attached.remove(peer);
                peer.close(platform);
            }
        }
        byFirstWorker.values().removeIf(peer -> peer.gone);
        withUnsent.removeIf(peer -> peer.gone);
    }

/**
 * Sends the termination message, and waits until each agent has answered that nothing runs, or is lost. Returns how much
 * longer the jobs of a lost one may still be running.
 */
Duration dismiss(Duration patience, Inbox inbox) {
synchronized (this) { dismissed = true; }
for (Peer peer : attached) { peer.sendInstead(new Message.Dismiss(Signal.TERM)); }
long deadline = platform.nanoTime() + patience.toNanos();
long fencedUntil = platform.nanoTime();
while (!attached.isEmpty() && platform.nanoTime() < deadline) {
Input input = inbox.poll();
if (input == null) {
inbox.await(Duration.ofNanos(deadline - platform.nanoTime()));
} else if (input instanceof Input.Lost lost && attached.remove(lost.peer())) {
fencedUntil = Math.max(fencedUntil, platform.nanoTime() + lost.fence().toNanos());
} else if (input instanceof Input.Heard heard && saysBye(heard.messages())) {
attached.remove(heard.peer());
}
}
return Duration.ofNanos(fencedUntil - platform.nanoTime());
}

    private static boolean saysBye(List<Message> messages) {
        return !messages.isEmpty() && messages.get(messages.size() - 1) instanceof Message.Bye;
    }

    private void watch(Duration period) {
        while (true) {
            platform.sleep(period);
            if (attached.stream().anyMatch(Peer::isHalfwayToLost) && suspended.getAsBoolean()) {
                attached.forEach(Peer::excuseSilence);
            }
            for (Peer peer : attached) {
                peer.checkSilence();
            }
        }
    }
}
