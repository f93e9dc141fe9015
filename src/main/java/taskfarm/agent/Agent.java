package taskfarm.agent;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Journal;
import taskfarm.journal.Lease;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.os.Units;
import taskfarm.process.JobProcesses;
import taskfarm.process.Supervisor;
import taskfarm.process.SystemPlatform;
import taskfarm.protocol.Channel;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.protocol.Link;
import taskfarm.protocol.Message;

/** The rank on one host. It passes the master's jobs to its workers, and leaves none running when it ends. */
public final class Agent {
    /** How long to wait after KILL for the workers to reap their jobs. */
    private static final Duration REAP_WAIT = Duration.ofSeconds(2);

    /** About the longest that a master takes from its claim to a host's WELCOME. */
    private static final Duration NEW_MASTER = Duration.ofSeconds(5);

    private final Object switching = new Object();
    private final long createdAt;
    private final AgentConfig config;
    private final @Nullable Journal journal;
    private final Platform platform;
    private final JobProcesses.Factory processes;
    private final AtomicReference<@Nullable Exit> exit = new AtomicReference<>();
    private final @Nullable Link onlyLink;
    private final long mark;
    private final int position;
    private volatile @Nullable Channel channel;
    private volatile @Nullable Thread thread;
    private volatile @Nullable WorkerPool pool;
    private volatile Duration grace = Duration.ZERO;
    private @Nullable HeartbeatMonitor heartbeats;
    private boolean hadJobsToStop;
    private volatile boolean isReleased;
    private volatile boolean hasLeft;
    private Duration hostTimeout = Duration.ZERO;
    private long helloStamp;

    /** Why an agent ends. */
    public enum Reason {
        DISMISSED,
        HALTED,
        MASTER_LOST,
        /** The last three occur only under {@code --allocations}. */
        NO_MASTER,
        REJECTED,
        SET_UP_FAILED
    }

    /** The attempts that still run get the signal, and KILL after the grace. */
    public record Exit(Reason reason, String detail, int signal, Duration grace) {}

    /** @param journal the master's, for the agent in its JVM; else null */
    public Agent(Link link, AgentConfig config, @Nullable Journal journal) {
        this(link, config, journal, SystemPlatform.INSTANCE, Supervisor::start);
    }

    public Agent(
            Link link,
            AgentConfig config,
            @Nullable Journal journal,
            Platform platform,
            JobProcesses.Factory processes) {
        this(link, config, journal, platform, processes, 0, 0);
    }

    /** One that outlives its masters, and is given a link to each; see {@link Message.Identity}. */
    public Agent(AgentConfig config, long mark, int position, Platform platform, JobProcesses.Factory processes) {
        this(null, config, null, platform, processes, mark, position);
    }

    private Agent(
            @Nullable Link link,
            AgentConfig config,
            @Nullable Journal journal,
            Platform platform,
            JobProcesses.Factory processes,
            long mark,
            int position) {
        this.onlyLink = link;
        this.mark = mark;
        this.position = position;
        this.createdAt = platform.nanoTime();
        this.journal = journal;
        this.platform = platform;
        this.processes = processes;
        this.config = config;
    }

    /** Returns when no job runs here any more. The thread must be one that may use the link. */
    public Exit run() {
        thread = Thread.currentThread();
        if (onlyLink != null) {
            Channel only = new Channel(onlyLink);
            channel = only;
            // Another master may resume these jobs at once, so there is no time for a grace.
            only.listen(platform, this::handleAll, cause -> end(Reason.MASTER_LOST, FarmError.reason(cause)));
            only.send(hello(null));
        }
        Exit why;
        while ((why = exit.get()) == null) {
            platform.park(Long.MAX_VALUE);
        }
        if (why.reason() == Reason.HALTED) {
            synchronized (switching) {
                send(List.of(new Message.Halted()));
            }
        }
        endJobs(why);
        if (why.reason() == Reason.HALTED && onlyLink == null && pool != null) {
            awaitDismissal();
        }
        Channel last;
        synchronized (switching) {
            hasLeft = true;
            last = channel;
        }
        if (last != null) {
            last.send(new Message.Bye());
            last.close();
        }
        return why;
    }

    /**
     * Changes over to this link. Nothing more is taken from the last one, so what HELLO says stays true.
     *
     * @param failed is called when the link fails
     */
    void attach(Link link, Runnable failed) {
        Channel next = new Channel(link);
        Channel dropped = next;
        synchronized (switching) {
            Exit why = exit.get();
            WorkerPool workers = pool;
            if (why == null || (why.reason() == Reason.HALTED && workers != null && !hasLeft)) {
                helloStamp = stamp();
                Message hello = hello(new Message.Identity(
                        mark, position, workers != null, workers == null ? List.of() : workers.running()));
                next.send(why == null ? List.of(hello) : List.of(hello, new Message.Halted()));
                dropped = channel;
                channel = next;
                next.listen(
                        platform,
                        messages -> whileCurrent(next, () -> handleAll(messages)),
                        cause -> whileCurrent(next, () -> {
                            channel = null;
                            platform.start("close-link", next::close);
                            failed.run();
                        }));
            }
        }
        if (dropped != null) {
            platform.start("close-link", dropped::close);
        }
    }

    boolean isLinked() {
        return channel != null;
    }

    boolean isWelcomed() {
        return pool != null;
    }

    boolean hasEndedForGood() {
        return hasLeft && Objects.requireNonNull(exit.get()).reason() != Reason.REJECTED;
    }

    /** Kills the jobs at once, and ends the agent. Any thread may call it. */
    void end(Reason reason, String detail) {
        exitWith(new Exit(reason, detail, Signal.KILL, Duration.ZERO));
    }

    /** Stops the jobs and ends the agent, as when this process gets a signal. Any thread may call it. */
    public void halt() {
        exitWith(new Exit(Reason.HALTED, "", Signal.TERM, grace));
    }

    /** After {@link #run}: whether attempts were still running when the agent had to end. */
    public boolean hadJobsToStop() {
        return hadJobsToStop;
    }

    /**
     * The master may be changing just now, and must learn of the signal: it can have made this host's last jobs exit with 0.
     * A master dismisses the agent once it has stored that.
     */
    private void awaitDismissal() {
        long deadline = platform.nanoTime()
                + HeartbeatMonitor.takeover(hostTimeout).plus(NEW_MASTER).toNanos();
        while (!isReleased && platform.nanoTime() < deadline) {
            platform.park(deadline - platform.nanoTime());
        }
    }

    /** Only the first call says why. */
    private void exitWith(Exit why) {
        exit.compareAndSet(null, why);
        if (why.reason() != Reason.HALTED) {
            isReleased = true;
        }
        platform.unpark(thread);
    }

    private void handleAll(List<Message> messages) {
        for (int i = 0; i < messages.size(); i++) {
            handle(messages.get(i));
        }
    }

    private Message hello(Message.@Nullable Identity identity) {
        return new Message.Hello(
                config.host(),
                config.workers(),
                config.sharesHost(),
                config.mpi().allocation(),
                identity);
    }

    private void whileCurrent(Channel link, Runnable action) {
        synchronized (switching) {
            if (link.equals(channel)) {
                action.run();
            }
        }
    }

    /** Without a link the messages are lost. The next master asks again for those that it needs. */
    private void send(List<Message> messages) {
        Channel current = channel;
        if (current != null) {
            current.send(messages);
        }
    }

    private long stamp() {
        return platform.nanoTime() - createdAt + 1;
    }

    /** An answer that was held up for long proves nothing. */
    private void answered(long sentAt, WorkerPool workers) {
        Duration lease = leaseFrom(sentAt);
        if (heartbeats != null && lease.compareTo(hostTimeout.dividedBy(2)) > 0) {
            heartbeats.heard();
            workers.supervisor().renewLease(lease);
        }
    }

    /** The master may count this host's silence from the moment when the answered message was sent, so the lease does too. */
    private Duration leaseFrom(long sentAt) {
        return HeartbeatMonitor.lease(hostTimeout).minusNanos(sentAt == 0 ? 0 : stamp() - sentAt);
    }

    private void handle(Message message) {
        WorkerPool workers = pool;
        if (message instanceof Message.Dismiss dismiss) {
            String failure = workers == null || onlyLink != null ? "" : workers.setUpFailure();
            exitWith(new Exit(
                    failure.isEmpty() ? Reason.DISMISSED : Reason.SET_UP_FAILED, failure, dismiss.signal(), grace));
        } else if (message instanceof Message.Rejected) {
            end(Reason.REJECTED, "");
        } else if (workers == null) {
            if (message instanceof Message.Welcome welcome && exit.get() == null) {
                begin(welcome);
            }
        } else if (message instanceof Message.Assign assign) {
            workers.assign(assign);
        } else if (message instanceof Message.Ahead ahead) {
            workers.enqueue(ahead);
        } else if (message instanceof Message.Recall recall) {
            workers.recall(recall.worker());
        } else if (message instanceof Message.Stop stop) {
            workers.stop(stop);
        } else if (message instanceof Message.NewEnd moved) {
            workers.moveEnd(moved.end());
        } else if (message instanceof Message.Beat echo) {
            answered(echo.stamp(), workers);
        } else if (message instanceof Message.Welcome) {
            answered(helloStamp, workers);
        }
    }

    private void begin(Message.Welcome welcome) {
        Duration timeout = welcome.hostTimeout();
        if (onlyLink == null && stamp() - helloStamp > timeout.toNanos() / 3) {
            end(Reason.REJECTED, ""); // The master may have given this host up since, and the jobs that follow with it.
            return;
        }
        WorkerPool workers = new WorkerPool(welcome, config, this::send, journal, platform, processes);
        grace = welcome.grace();
        pool = workers;
        if (!welcome.setUp().isEmpty()) {
            workers.setUpHost();
        }
        if (!timeout.isZero()) {
            HeartbeatMonitor monitor = new HeartbeatMonitor(timeout);
            heartbeats = monitor;
            hostTimeout = timeout;
            workers.supervisor().renewLease(leaseFrom(helloStamp));
            platform.start("heartbeat", () -> beat(monitor, timeout, workers.supervisor()));
            if (onlyLink != null && !welcome.successor().isEmpty()) {
                platform.start("successor", () -> awaitSuccessor(Raw.path(welcome.successor()), timeout));
            }
        }
    }

    private void beat(HeartbeatMonitor monitor, Duration timeout, JobProcesses supervisor) {
        while (!monitor.tickAndCheckTimeout() && !supervisor.leaseExpired() && !hasLeft) {
            if (monitor.isBeatDue()) {
                send(List.of(new Message.Beat(stamp())));
            }
            platform.sleep(HeartbeatMonitor.period(timeout));
        }
        String detail = "silent for " + Units.duration(timeout);
        exitWith(new Exit(Reason.MASTER_LOST, detail, Signal.TERM, HeartbeatMonitor.lastGrace(timeout, grace)));
    }

    /**
     * Ends the agent when the next master's claim file appears. Heartbeats don't cover this: a master that has lost
     * only its file system still echoes them, but another may take over from it.
     */
    private void awaitSuccessor(Path claimFile, Duration timeout) {
        while (!Lease.exists(claimFile)) {
            platform.sleep(HeartbeatMonitor.period(timeout));
        }
        end(Reason.MASTER_LOST, "another took over");
    }

    private void endJobs(Exit why) {
        WorkerPool workers = pool;
        if (workers != null) {
            try (workers) {
                hadJobsToStop = workers.isBusy();
                if (why.reason() == Reason.HALTED) {
                    workers.askAllToEnd();
                } else {
                    workers.stopAll(why.signal());
                }
                workers.awaitIdle(why.grace());
                workers.stopAll(Signal.KILL);
                workers.awaitIdle(REAP_WAIT);
            }
        }
    }
}
