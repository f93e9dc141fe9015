package taskfarm.cli;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.AgentStart;
import taskfarm.farm.Agent;
import taskfarm.farm.Master;
import taskfarm.farm.Message;
import taskfarm.farm.RollCall;
import taskfarm.farm.Station;
import taskfarm.job.ExitStatus;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Mailbox;
import taskfarm.journal.Tenure;
import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.SiteWorld;
import taskfarm.process.SystemPlatform;
import taskfarm.schedule.Ending;
import taskfarm.workflow.run.Follower;
import taskfarm.workflow.run.OpenRun;
import taskfarm.workflow.run.RunRequest;

/** Wires an open run to its master, its agents, signals and the mailbox, and runs it to its end. */
final class LiveRun {
    private static final Duration SHORTEST_ARRIVAL = Duration.ofSeconds(30);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final OpenRun run;
    private final RunRequest request;
    private final Grounds grounds;
    private final Map<String, String> environment;
    private final @Nullable Instant end;
    private final Ranks ranks;
    private final RunOutput output;
    private final Follower follower;
    private @Nullable Reception reception;
    private @Nullable AgentStart agents;
    private @Nullable Halts halts;

    LiveRun(
            OpenRun run,
            Ranks ranks,
            Grounds grounds,
            Map<String, String> environment,
            @Nullable Instant end,
            boolean quiet) {
        this.run = run;
        this.request = run.request();
        this.ranks = ranks;
        this.grounds = grounds;
        this.environment = environment;
        this.end = end;
        this.output = new RunOutput(run, quiet);
        this.follower = new Follower(run, Console::warn);
    }

    int run() {
        Ending ending =
                ranks instanceof Ranks.Site site ? inSiteWorld(site.world()) : inOwnWorld(((Ranks.Own) ranks).world());
        follower.close();
        output.close(ending);
        if (reception != null) {
            reception.close();
        }
        if (agents != null) {
            agents.close();
        }
        return ending.status();
    }

    /** SLURM requeues a preempted job only if it has to end that job itself, so a run with jobs left waits for that. */
    void awaitRequeue(int status) {
        if (status == ExitStatus.OUT_OF_TIME && halts != null && !halts.hasCome() && grounds.mayBeRequeuedAtEnd()) {
            Console.say("this batch job is being preempted; waiting for the batch system to end or requeue it");
            while (!halts.hasCome()) {
                Threads.pause(LOOK_AGAIN);
            }
        }
    }

    private Ending inOwnWorld(LocalWorld world) {
        Share local = grounds.local();
        if (local != null) {
            var unused = world.start("agent", () -> {
                Station station =
                        local.inWorkersOf(grounds.coresPerWorker()).station(environment, environment, null, false);
                return new Agent(world.agentEnd(), station).run();
            });
        }
        Master master = master(local == null ? 0 : 1, grounds.remoteHosts());
        if (local == null) {
            master.excuseSilenceWhile(grounds::isSuspended);
        }
        if (!grounds.remoteHosts().isEmpty()) {
            if (reception == null) {
                throw new UserError("other hosts find the master through the run folder, and there is none; give a"
                        + " --run-dir that they can see");
            }
            agents = grounds.startAgents(reception.open(), null, master::absent);
        }
        return world.start("master", () -> {
                    if (local != null) {
                        master.attach(world.masterEnd(), false);
                    }
                    return master.run();
                })
                .join();
    }

    private Ending inSiteWorld(SiteWorld world) {
        Master master = master(world.agents(), List.of());
        for (int rank = 1; rank <= world.agents(); rank++) {
            master.attach(world.linkTo(rank), !world.inOneJvm());
        }
        return master.run();
    }

    private Master master(int expectedRanks, List<String> hosts) {
        Tenure tenure = run.tenure();
        Message.Welcome terms = new Message.Welcome(
                run.recipe(),
                request.policy().grace(),
                run.resumed(),
                request.hostTimeout(),
                end,
                tenure == null ? "" : Raw.of(tenure.claim().successor()));
        RollCall roll = new RollCall(expectedRanks, hosts, Instant.now(), arrivalTime());
        Master master =
                new Master(run.state(), request.policy(), run.journal(), output, SystemPlatform.INSTANCE, terms, roll);
        watch(master);
        return master;
    }

    /** How long a host may take to come. However short the host timeout is, a JVM must have time to start. */
    private Duration arrivalTime() {
        return request.hostTimeout().compareTo(SHORTEST_ARRIVAL) > 0 ? request.hostTimeout() : SHORTEST_ARRIVAL;
    }

    private void watch(Master master) {
        halts = new Halts(master, grounds);
        Signals.handle(halts::signal);
        if (!grounds.batchJob().isEmpty()) {
            master.followEnd(grounds::endNow);
            master.beforeFirstCheckpointJob(() -> grounds.listenForPreemption(master::doubtEnd));
        }
        Watchers.watchJobFile(follower, master);
        Tenure tenure = run.tenure();
        if (tenure != null) {
            Mailbox mailbox = tenure.claim().mailbox();
            reception = new Reception(master, mailbox, arrivalTime(), grounds.coresPerWorker(), environment);
            Watchers.watchMailbox(mailbox, reception, halts);
        }
        if (ranks.hasStarter()) {
            Watchers.watchStarter(halts);
        }
    }
}
