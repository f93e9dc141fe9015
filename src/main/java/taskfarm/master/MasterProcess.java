package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import taskfarm.agent.Agent;
import taskfarm.agent.AgentConfig;
import taskfarm.agent.HostShare;
import taskfarm.batch.AgentLaunchers;
import taskfarm.job.State;
import taskfarm.joblist.RunConfig;
import taskfarm.journal.KeptStderr;
import taskfarm.journal.Lease;
import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.MpiWorld;
import taskfarm.mpj.SiteWorld;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.process.Supervisor;
import taskfarm.process.SystemPlatform;
import taskfarm.protocol.Message;
import taskfarm.schedule.RunResult;

/** Connects a leased run to its master, its agents, signals and requests, and runs it to its end. */
public final class MasterProcess {
    private static final Duration SHORTEST_ARRIVAL = Duration.ofSeconds(30);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final LeasedRun run;
    private final RunConfig config;
    private final HostAllocation allocation;
    private final Map<String, String> environment = ThisProcess.environment();
    private final @Nullable Instant end;
    private final RunObserver observer;
    private final Terminal terminal;
    private final IntConsumer abort;
    private final JobFileWatcher jobFile;
    private @Nullable AgentPort port;
    private @Nullable AgentLaunchers agents;
    private @Nullable StopEscalation stops;
    private @Nullable CancelRetryJoinHandler requests;

    /** @param abort ends this process at once, with the status that it is given */
    public MasterProcess(
            LeasedRun run,
            HostAllocation allocation,
            @Nullable Instant end,
            RunObserver observer,
            Terminal terminal,
            IntConsumer abort) {
        this.run = run;
        this.config = run.config();
        this.allocation = allocation;
        this.end = end;
        this.observer = observer;
        this.terminal = terminal;
        this.abort = abort;
        this.jobFile = new JobFileWatcher(run, terminal::warn);
    }

    /** Returns the run's exit status. */
    public int run(MpiWorld world) {
        run.select();
        RunResult result = world instanceof MpiWorld.Site site ? inSiteWorld(site) : inOwnWorld((MpiWorld.Own) world);
        return end(result, true);
    }

    /**
     * Runs a master of {@code --allocations}, which has no host of its own and starts no agent: they all come to its port.
     * Returns the run's exit status, or this master's own where the run goes on without it.
     *
     * @param beforeRun is given the master before its first step
     */
    public int runAlone(MpiWorld world, Consumer<Master> beforeRun) {
        run.select();
        Master master = newMaster(world, 0, List.of());
        beforeRun.accept(master);
        terminal.note("the master is on " + ThisProcess.hostName() + ", in allocation "
                + config.policy().allocation()
                + (run.predecessor() == null
                        ? ""
                        : ", and takes over " + Units.count(run.state().count(State.RUNNING), "running job")));
        Objects.requireNonNull(port).open();
        RunResult result = master.run();
        boolean endsRun = run.state().finished() != null;
        if (!endsRun) {
            observer.stepped();
            terminal.note("the master leaves " + ThisProcess.hostName() + ": " + result.reason());
        }
        return end(result, endsRun);
    }

    private int end(RunResult result, boolean endsRun) {
        if (endsRun) {
            jobFile.close();
        }
        if (requests != null) {
            requests.close();
        }
        if (endsRun) {
            observer.finished(result);
        }
        if (port != null) {
            port.close();
        }
        if (agents != null) {
            agents.close();
        }
        return result.status();
    }

    /** SLURM requeues a preempted job only if it has to end that job itself, so a run with jobs left waits for that. */
    public void awaitRequeue(int status) {
        if (status == ExitStatus.OUT_OF_TIME
                && stops != null
                && !stops.anyHasCome()
                && allocation.mayBeRequeuedAtEnd()) {
            terminal.note("this batch job is being preempted; waiting for the batch system to end or requeue it");
            while (!stops.anyHasCome()) {
                Threads.pause(LOOK_AGAIN);
            }
        }
    }

    private RunResult inOwnWorld(MpiWorld.Own own) {
        LocalWorld world = own.world();
        HostShare local = allocation.local();

        if (local != null) {
            // The host is probed while the master queues its jobs.
            var unused = world.start("agent", () -> {
                AgentConfig host = local.withCoresPerWorker(allocation.coresPerWorker())
                        .config(environment, environment, null, false, terminal);
                return new Agent(world.agentEnd(), host, run.journal()).run();
            });
        }
        Master master = newMaster(own, local == null ? 0 : 1, allocation.remoteHosts());

        if (local == null) {
            master.excuseSilenceWhile(allocation::isSuspended);
        }
        if (!allocation.remoteHosts().isEmpty()) {
            if (port == null) {
                throw new UserError("other hosts find the master through the run folder, and there is none; give a"
                        + " --run-dir that they can see");
            }
            agents = allocation.startAgents(port.open(), null, (hosts, clean, reason) -> master.absent(hosts, reason));
        }
        return world.start("master", () -> {
                    if (local != null) {
                        master.attach(world.masterEnd(), false);
                    }
                    return master.run();
                })
                .join();
    }

    private RunResult inSiteWorld(MpiWorld.Site site) {
        SiteWorld world = site.world();
        Master master = newMaster(site, world.agents(), List.of());
        for (int rank = 1; rank <= world.agents(); rank++) {
            master.attach(world.linkTo(rank), !world.inOneJvm());
        }
        return master.run();
    }

    private Master newMaster(MpiWorld world, int expectedRanks, List<String> hosts) {
        Lease lease = run.lease();
        Message.Welcome welcome = new Message.Welcome(
                run.template(),
                config.policy().grace(),
                run.keepsLogs(),
                config.hostTimeout(),
                end,
                lease == null ? "" : Raw.of(lease.successor()),
                config.hostSetUp(),
                0,
                config.policy().mayStopOnFailure(),
                Supervisor.drawMark());
        ExpectedHosts expected = new ExpectedHosts(expectedRanks, hosts, Instant.now(), arrivalTime());
        Master master = new Master(
                run.state(),
                run.graph(),
                config.policy(),
                run.journal(),
                observer,
                SystemPlatform.INSTANCE,
                welcome,
                expected);
        LeasedRun.Predecessor predecessor = run.predecessor();
        if (predecessor != null) {
            master.adopt(predecessor.lastSeen(), predecessor.endedInOrder());
        }
        connectInputs(master, world);
        return master;
    }

    /** How long a host may take to report. However short the host timeout is, a JVM must have time to start. */
    private Duration arrivalTime() {
        return config.hostTimeout().compareTo(SHORTEST_ARRIVAL) > 0 ? config.hostTimeout() : SHORTEST_ARRIVAL;
    }

    private void connectInputs(Master master, MpiWorld world) {
        stops = new StopEscalation(master, allocation, terminal, abort);
        boolean moves = config.policy().masterMoves();
        ThisProcess.onStopSignal(moves ? signal -> master.halt(signal, true) : stops::signal);
        if (world.hasStarter()) {
            stops.watchStarter();
        }
        if (!allocation.batchJob().id().isEmpty() && !moves) {
            master.followEnd(allocation::endNow);
            master.beforeFirstCheckpointJob(() -> allocation.listenForPreemption(master::askForEndNow));
        }
        if (config.policy().releaseIdle()) {
            allocation
                    .releasable()
                    .ifPresent(granted -> master.releaseHostsOf(
                            granted, hosts -> Objects.requireNonNull(agents).expectEndOf(hosts)));
        }
        jobFile.feed(master);
        Lease lease = run.lease();
        if (lease != null) {
            port = new AgentPort(
                    master,
                    lease.mailbox(),
                    run.submission(),
                    arrivalTime(),
                    allocation.coresPerWorker(),
                    environment,
                    terminal);
            JobRequests jobs = new JobRequests(
                    master, run.state(), config.paths().jobFile(), new KeptStderr(lease.folder(), run.generation()));
            requests = new CancelRetryJoinHandler(lease.mailbox(), port, stops, jobs, terminal);
            requests.start();
        }
    }
}
