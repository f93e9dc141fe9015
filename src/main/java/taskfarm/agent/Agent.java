package taskfarm.agent;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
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

    private final Channel channel;
    private final AgentConfig config;
    private final @Nullable Journal journal;
    private final Platform platform;
    private final JobProcesses.Factory processes;
    private final AtomicReference<@Nullable Exit> exit = new AtomicReference<>();
    private volatile @Nullable Thread thread;
    private volatile @Nullable WorkerPool pool;
    private volatile Duration grace = Duration.ZERO;
    private @Nullable HeartbeatMonitor heartbeats;
    private boolean hadJobsToStop;
    private Duration lease = Duration.ZERO;

    /** Why an agent ends. */
    public enum Reason {
        DISMISSED,
        HALTED,
        MASTER_LOST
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
        this.journal = journal;
        this.platform = platform;
        this.processes = processes;
        this.channel = new Channel(link);
        this.config = config;
    }

    /** Returns when no job runs here any more. The thread must be one that may use the link. */
    public Exit run() {
        thread = Thread.currentThread();
        channel.listen(platform, this::handleAll, this::loseMaster);
        channel.send(new Message.Hello(
                config.host(),
                config.workers(),
                config.sharesHost(),
                config.mpi().allocation()));
        Exit why;
        while ((why = exit.get()) == null) {
            platform.park(Long.MAX_VALUE);
        }
        if (why.reason() == Reason.HALTED) {
            channel.send(new Message.Halted());
        }
        endJobs(why);
        channel.send(new Message.Bye());
        channel.close();
        return why;
    }

    /** Stops the jobs and ends the agent, as when this process gets a signal. Any thread may call it. */
    public void halt() {
        exitWith(new Exit(Reason.HALTED, "", Signal.TERM, grace));
    }

    /** After {@link #run}: whether attempts were still running when the agent had to end. */
    public boolean hadJobsToStop() {
        return hadJobsToStop;
    }

    /** Only the first call takes effect. */
    private void exitWith(Exit why) {
        exit.compareAndSet(null, why);
        platform.unpark(thread);
    }

    private void handleAll(List<Message> messages) {
        for (int i = 0; i < messages.size(); i++) {
            handle(messages.get(i));
        }
    }

    /** Another master may resume these jobs at once, so there is no time for a grace. */
    private void loseMaster(IOException cause) {
        exitWith(new Exit(Reason.MASTER_LOST, FarmError.reason(cause), Signal.KILL, Duration.ZERO));
    }

    private void handle(Message message) {
        WorkerPool workers = pool;
        if (message instanceof Message.Dismiss dismiss) {
            exitWith(new Exit(Reason.DISMISSED, "", dismiss.signal(), grace));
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
        } else if (message instanceof Message.Beat && heartbeats != null) {
            heartbeats.heard();
            workers.supervisor().renewLease(lease);
        }
    }

    private void begin(Message.Welcome welcome) {
        WorkerPool workers = new WorkerPool(welcome, config, channel, journal, platform, processes);
        grace = welcome.grace();
        pool = workers;
        if (!welcome.setUp().isEmpty()) {
            workers.setUpHost();
        }
        Duration timeout = welcome.hostTimeout();
        if (!timeout.isZero()) {
            HeartbeatMonitor monitor = new HeartbeatMonitor(timeout);
            heartbeats = monitor;
            lease = HeartbeatMonitor.lease(timeout);
            workers.supervisor().renewLease(lease);
            platform.start("heartbeat", () -> beat(monitor, timeout, workers.supervisor()));
            if (!welcome.successor().isEmpty()) {
                platform.start("successor", () -> awaitSuccessor(Raw.path(welcome.successor()), timeout));
            }
        }
    }

    private void beat(HeartbeatMonitor monitor, Duration timeout, JobProcesses supervisor) {
        while (!monitor.tickAndCheckTimeout() && !supervisor.leaseExpired()) {
            if (monitor.isBeatDue()) {
                channel.send(new Message.Beat());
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
        exitWith(new Exit(Reason.MASTER_LOST, "another took over", Signal.KILL, Duration.ZERO));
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
