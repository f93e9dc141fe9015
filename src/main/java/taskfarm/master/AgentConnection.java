package taskfarm.master;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Host;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.protocol.Channel;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.protocol.Link;
import taskfarm.protocol.Message;

/** An agent, as the master sees it. Its own thread receives, and answers heartbeats even while the master is stalled. */
final class AgentConnection {
    /** A guardian needs a moment to end the jobs of an agent that was killed. */
    private static final Duration CLOSED_FENCE = Duration.ofSeconds(2);

    final Duration hostTimeout;
    final HeartbeatMonitor heartbeats;
    /** It is 0 before the agent's HELLO. Only the master's step touches this field and the next four. */
    int hostId;

    boolean gone;

    /** The number by which it knows its jobs' processes. */
    long mark;

    /** Whether its workers may get jobs ahead of time. */
    boolean worksAhead;
    /** As its HELLO gave it, with the end of its own allocation. */
    @Nullable
    Host host;

    private final List<Message> unsent = new ArrayList<>();

    private final Channel channel;
    private final InputQueue inbox;

    /** An agent starts its heartbeats on WELCOME, which a stalled master is slow to send. */
    private volatile boolean awaitsWelcome;

    /** @param hostTimeout zero for an agent in this JVM */
    AgentConnection(Link link, Duration hostTimeout, InputQueue inbox) {
        this.channel = new Channel(link);
        this.hostTimeout = hostTimeout;
        this.inbox = inbox;
        this.heartbeats = new HeartbeatMonitor(isRemote() ? hostTimeout : Duration.ofDays(1));
    }

    boolean isRemote() {
        return !hostTimeout.isZero();
    }

    void listen(Platform platform) {
        channel.listen(
                platform, this::hear, e -> inbox.post(new MasterInput.Lost(this, FarmError.reason(e), CLOSED_FENCE)));
    }

    boolean owesHeartbeats() {
        return isRemote() && !awaitsWelcome;
    }

    /** Returns whether it is the first message since the last flush. */
    boolean queue(Message message) {
        unsent.add(message);
        return unsent.size() == 1;
    }

    void flush() {
        awaitsWelcome = false;
        channel.send(unsent);
        unsent.clear();
    }

    /** Drops what was queued: decisions that could not be stored must not be carried out. */
    void sendInstead(Message message) {
        unsent.clear();
        channel.send(message);
    }

    /** On a thread of its own, as closing a link to a silent host takes a while. */
    void close(Platform platform) {
        platform.start("close-link", channel::close);
    }

    private void hear(List<Message> messages) {
        if (!isRemote()) {
            inbox.post(new MasterInput.Heard(this, messages));
            return;
        }
        heartbeats.heard();
        if (messages.removeIf(message -> message instanceof Message.Beat)) {
            channel.send(new Message.Beat());
        }
        if (!messages.isEmpty()) {
            if (messages.get(0) instanceof Message.Hello) {
                awaitsWelcome = true;
            }
            inbox.post(new MasterInput.Heard(this, messages));
        }
    }
}
