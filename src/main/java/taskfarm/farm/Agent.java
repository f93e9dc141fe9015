package taskfarm.farm;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Platform;
import taskfarm.job.Raw;
import taskfarm.job.Signal;
import taskfarm.job.Units;
import taskfarm.journal.Claim;
import taskfarm.process.JobProcesses;
import taskfarm.process.Supervisor;
import taskfarm.process.SystemPlatform;

/** Any rank but the master: it passes jobs to its workers, and leaves none running when it ends. */
public final class Agent {
    /** From KILL until a worker has reaped its job. */
    private static final Duration REAPING = Duration.ofSeconds(2);

    private final Channel channel;
    private final Station station;
    private final Platform platform;
    private final JobProcesses.Factory processes;
    private final AtomicReference<@Nullable Departure> departure = new AtomicReference<>();
    private volatile @Nullable Thread thread;
    private volatile @Nullable Crew crew;
    private volatile Duration grace = Duration.ZERO;
    private @Nullable Silence silence;
    private boolean hadJobsToStop;
    private Duration lease = Duration.ZERO;

    /** Why an agent ends. */
    public enum Reason {
        DISMISSED,
        HALTED,
        MASTER_LOST
    }

    /** The attempts that still run get the signal, and KILL after the grace. */
    public record Departure(Reason reason, String detail, int signal, Duration grace) {}

    public Agent(Link link, Station station) {
        this(link, station, SystemPlatform.INSTANCE, Supervisor::start);
    }

    public Agent(Link link, Station station, Platform platform, JobProcesses.Factory processes) {
        this.platform = platform;
        this.processes = processes;
        this.channel = new Channel(link);
        this.station = station;
    }

    /** Returns when no job runs here any more. The thread must be one that may use the link. */
    public Departure run() {
        thread = Thread.currentThread();
        channel.listen(platform, this::obeyAll, this::loseMaster);
        channel.send(new Message.Hello(station.host(), station.workers(), station.sharesHost()));
        Departure why;
        while ((why = departure.get()) == null) {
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

    /** This process was told to end. Any thread may call it. */
    public void halt() {
        depart(new Departure(Reason.HALTED, "", Signal.TERM, grace));
    }

    /** After {@link #run}: whether attempts were still running when the agent had to end. */
    public boolean hadJobsToStop() {
        return hadJobsToStop;
    }

    /** The first reason stands. */
    private void depart(Departure why) {
        departure.compareAndSet(null, why);
        platform.unpark(thread);
    }

    private void obeyAll(List<Message> messages) {
        for (int i = 0; i < messages.size(); i++) {
            obey(messages.get(i));
        }
    }

    /** Another master may resume these jobs at once, so there is no time for a grace. */
    private void loseMaster(IOException cause) {
        depart(new Departure(Reason.MASTER_LOST, FarmError.reason(cause), Signal.KILL, Duration.ZERO));
    }

    private void obey(Message message) {
        Crew workers = crew;
        if (message instanceof Message.Dismiss dismiss) {
            depart(new Departure(Reason.DISMISSED, "", dismiss.signal(), grace));
        } else if (workers == null) {
            if (message instanceof Message.Welcome welcome && departure.get() == null) {
                begin(welcome);
            }
        } else if (message instanceof Message.Assign assign) {
            workers.assign(assign);
        } else if (message instanceof Message.Stop stop) {
            workers.stop(stop);
        } else if (message instanceof Message.NewEnd moved) {
            workers.moveEnd(moved.end());
        } else if (message instanceof Message.Beat && silence != null) {
            silence.broken();
            workers.supervisor().renewLease(lease);
        }
    }

    private void begin(Message.Welcome welcome) {
        Crew workers = new Crew(welcome, station, channel, platform, processes);
        grace = welcome.grace();
        crew = workers;
        Duration timeout = welcome.hostTimeout();
        if (!timeout.isZero()) {
            Silence quiet = new Silence(timeout);
            silence = quiet;
            lease = Silence.lease(timeout);
            workers.supervisor().renewLease(lease);
            platform.start("heartbeat", () -> beat(quiet, timeout, workers.supervisor()));
            if (!welcome.successor().isEmpty()) {
                platform.start("successor", () -> awaitSuccessor(Raw.path(welcome.successor()), timeout));
            }
        }
    }

    private void beat(Silence quiet, Duration timeout, JobProcesses supervisor) {
        while (!quiet.isTooLong() && !supervisor.leaseExpired()) {
            if (quiet.callsForBeat()) {
                channel.send(new Message.Beat());
            }
            platform.sleep(Silence.period(timeout));
        }
        String detail = "silent for " + Units.duration(timeout);
        depart(new Departure(Reason.MASTER_LOST, detail, Signal.TERM, Silence.lastGrace(timeout, grace)));
    }

    /** A master that has lost only its file system still echoes heartbeats, but may be taken for dead. */
    private void awaitSuccessor(Path claim, Duration timeout) {
        while (!Claim.exists(claim)) {
            platform.sleep(Silence.period(timeout));
        }
        depart(new Departure(Reason.MASTER_LOST, "another took over", Signal.KILL, Duration.ZERO));
    }

    private void endJobs(Departure why) {
        Crew workers = crew;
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
                workers.awaitIdle(REAPING);
            }
        }
    }
}
