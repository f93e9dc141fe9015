package taskfarm.master;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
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
    static final Duration CLOSED_FENCE = Duration.ofSeconds(2);

    final Duration hostTimeout;
    final HeartbeatMonitor heartbeats;
    /** It is 0 before the agent's HELLO. Only the master's step touches this field and the next six. */
    int hostId;

    boolean gone;

    /** The number by which it knows its jobs' processes. */
    long mark;

    /** Whether its workers may get jobs ahead of time. */
    boolean worksAhead;
    /** As its HELLO gave it, with the end of its own allocation. */
    @Nullable
    Host host;

    /** That of its batch job, under {@code --allocations}; else 0. */
    volatile int position;

    /** Whether its link is gone, while its jobs may run on; see {@link #away}. */
    boolean isAway;

    private final List<Message> unsent = new ArrayList<>();

    private final @Nullable Channel channel;
    private final @Nullable BooleanSupplier holdsRun;
    private final InputQueue inbox;

    /** An agent starts its heartbeats on WELCOME, which a stalled master is slow to send. */
    private volatile boolean awaitsWelcome;

    private volatile boolean isWelcomed;
    private boolean isGivenUp;

    /**
     * @param hostTimeout zero for an agent in this JVM
     * @param holdsRun under {@code --allocations}, whether this master is known to be the latest; else null
     */
    AgentConnection(@Nullable Link link, Duration hostTimeout, InputQueue inbox, @Nullable BooleanSupplier holdsRun) {
        this.channel = link == null ? null : new Channel(link);
        this.holdsRun = holdsRun;
        this.hostTimeout = hostTimeout;
        this.inbox = inbox;
        this.heartbeats = new HeartbeatMonitor(isRemote() ? hostTimeout : Duration.ofDays(1));
    }

    /** Stands for the agent of a host that an earlier master had, until it comes back or its silence has lasted too long. */
    static AgentConnection away(Event.Joined joined, Duration hostTimeout, InputQueue inbox) {
        AgentConnection agent = new AgentConnection(null, hostTimeout, inbox, null);
        agent.hostId = joined.hostId();
        agent.mark = joined.mark();
        agent.position = joined.position();
        agent.isAway = true;
        return agent;
    }

    boolean isRemote() {
        return !hostTimeout.isZero();
    }

    void listen(Platform platform) {
        if (channel != null) {
            channel.listen(
                    platform, this::hear, e -> inbox.post(new MasterInput.Disconnected(this, FarmError.reason(e))));
        }
    }

    /** Whether this master has ever answered its HELLO. */
    boolean isWelcomed() {
        return isWelcomed;
    }

    /** Called once each period. From the first time that it is true, no heartbeat is echoed. */
    synchronized boolean tickAndCheckTimeout() {
        isGivenUp |= isRemote() && !awaitsWelcome && heartbeats.tickAndCheckTimeout();
        return isGivenUp;
    }

    /** How long after its timeout its jobs may still be running. An earlier master may have echoed for a while longer. */
    Duration fence() {
        return HeartbeatMonitor.fence(hostTimeout)
                .plus(channel == null ? HeartbeatMonitor.takeover(hostTimeout) : Duration.ZERO);
    }

    /** Returns whether it is the first message since the last flush. */
    boolean queue(Message message) {
        unsent.add(message);
        return unsent.size() == 1;
    }

    void flush() {
        awaitsWelcome = false;
        send(unsent);
        unsent.clear();
        isWelcomed = hostId != 0;
    }

    /** Drops what was queued: decisions that could not be stored must not be carried out. */
    void sendInstead(Message message) {
        unsent.clear();
        send(List.of(message));
    }

    /** On a thread of its own, as closing a link to a silent host takes a while. */
    void close(Platform platform) {
        if (channel != null) {
            platform.start("close-link", channel::close);
        }
    }

    private void send(List<Message> messages) {
        if (channel != null) {
            channel.send(messages);
        }
    }

    /** An echo lets the agent keep its jobs, which only a master that still counts on them may do. */
    private synchronized boolean heardAndMayEcho() {
        heartbeats.heard();
        return !isGivenUp && (holdsRun == null || (isWelcomed && holdsRun.getAsBoolean()));
    }

    private void hear(List<Message> messages) {
        if (!isRemote()) {
            inbox.post(new MasterInput.Heard(this, messages));
            return;
        }
        Message beat = null;
        for (int i = messages.size() - 1; i >= 0; i--) {
            if (messages.get(i) instanceof Message.Beat) {
                beat = beat == null ? messages.get(i) : beat;
                messages.remove(i);
            }
        }
        if (heardAndMayEcho() && beat != null) {
            send(List.of(beat));
        }
        if (!messages.isEmpty()) {
            if (messages.get(0) instanceof Message.Hello) {
                awaitsWelcome = true;
            }
            inbox.post(new MasterInput.Heard(this, messages));
        }
    }
}
