package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import taskfarm.agent.Agent;
import taskfarm.agent.AgentConfig;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.journal.Journal;
import taskfarm.master.ExpectedHosts;
import taskfarm.master.Master;
import taskfarm.master.RunObserver;
import taskfarm.os.FarmError;
import taskfarm.os.Signal;
import taskfarm.protocol.Message;
import taskfarm.schedule.Given;
import taskfarm.schedule.Planner;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RunResult;
import taskfarm.state.RunState;

/** One real master with four real agents: n0 shares its JVM, and n1 to n3 have their own. */
final class Run implements Journal, RunObserver {
    static final Duration HOST_TIMEOUT = Duration.ofSeconds(10);
    static final int WORKERS = 4;

    final VirtualTime.Jvm jvm;
    final Master master;
    final RunState state;
    final List<Node> nodes = new ArrayList<>();

    /** What the batch system gives as the allocation's end; null for none. */
    Instant end;

    private final Cluster cluster;

    private final List<Event> uncommitted = new ArrayList<>();
    private Instant journalStalledUntil = Instant.MIN;
    private String journalFault;
    private RunResult ending;

    Run(Cluster cluster, Policy policy, Duration walltime, Path successor) {
        this.cluster = cluster;
        jvm = cluster.time.newJvm();
        end = walltime == null ? null : jvm.instant().plus(walltime);
        state = cluster.replay();
        Event.Began began = Given.began(jvm.instant(), List.of(Given.DEFAULT), "4711");
        record(began);
        cluster.jobs.stream()
                .filter(job -> state.find(job.serial()) == null)
                .map(Event.Listed::new)
                .forEach(this::record);
        state.inFileOrder().stream()
                .filter(job -> cluster.resumedByUser && job.state() == State.CANCELLED)
                .forEach(job -> record(new Event.Reopened(job.job().serial())));
        Message.Welcome terms = new Message.Welcome(
                began.template(),
                policy.grace(),
                true,
                HOST_TIMEOUT,
                end,
                successor.toString(),
                "",
                0,
                policy.mayStopOnFailure(),
                0);
        ExpectedHosts roll = new ExpectedHosts(1, List.of("n1", "n2", "n3"), jvm.instant(), Duration.ofSeconds(30));
        master = new Master(state, Given.graph(state), policy, this, this, jvm, terms, roll);
        master.followEnd(() -> end);
        for (int i = 0; i < 4; i++) {
            nodes.add(new Node(i));
        }
        jvm.start("master", () -> {
            master.attach(nodes.get(0).link, false);
            ending = master.run();
            exit();
        });
    }

    /** Null where the master was killed, or is frozen for good. */
    RunResult await(BooleanSupplier givenUp) {
        Instant limit = jvm.instant().plus(Duration.ofHours(1));
        while (!jvm.isDead() && !givenUp.getAsBoolean()) {
            assertThat(jvm.instant()).as("the run ends").isBefore(limit);
            cluster.time.sleep(Duration.ofSeconds(1));
        }
        return ending;
    }

    RunResult await() {
        return await(() -> false);
    }

    void order(BiConsumer<Planner, Instant> order) {
        var unused = master.carryOut((planner, now) -> {
            order.accept(planner, now);
            return true;
        });
    }

    boolean endedInOrder() {
        return ending != null;
    }

    /** The master's JVM ends, as by kill -9. */
    void exit() {
        nodes.get(0).kill();
        nodes.forEach(node -> node.link.close());
    }

    void powerOff() {
        nodes.forEach(node -> node.link.cut());
        exit();
    }

    void stallJournal(Duration time) {
        journalStalledUntil = jvm.instant().plus(time);
    }

    void fillDisk() {
        journalFault = "the disk is full";
    }

    /** Another master has taken the lease, which the local guardian sees within a second. */
    void supersede() {
        journalFault = "another master took over";
        cluster.time.in(Duration.ofSeconds(1), () -> nodes.get(0).withJobs(FakeProcesses::expire));
    }

    /** As batch systems do it: the jobs get TERM first and exit as they please, and the farm gets its own later. */
    void terminateAllocation(Outcome ofEachJob, Duration lag) {
        nodes.forEach(node -> node.withJobs(jobs -> jobs.endAll(ofEachJob)));
        cluster.time.in(lag, () -> {
            master.halt(Signal.TERM, true);
            nodes.stream().skip(1).forEach(node -> node.agent.halt());
        });
    }

    /** Every process stands still, and the batch system gives the time back. */
    void suspendAllocation(Duration time) {
        for (Node node : nodes) {
            node.jvm.freeze();
            node.withJobs(jobs -> jobs.suspendGuardian(true));
            cluster.time.in(time, () -> {
                node.withJobs(jobs -> jobs.suspendGuardian(false));
                node.jvm.thaw();
            });
        }
        end = end == null ? null : end.plus(time);
    }

    @Override
    public void append(Event event) {
        uncommitted.add(event);
    }

    @Override
    public void store(Event event) {
        awaitDisk();
        cluster.commit(event);
    }

    @Override
    public void commit() {
        awaitDisk();
        uncommitted.forEach(cluster::commit);
        uncommitted.clear();
        cluster.compareBooks(state);
    }

    private void awaitDisk() {
        if (jvm.instant().isBefore(journalStalledUntil)) {
            jvm.sleep(Duration.between(jvm.instant(), journalStalledUntil));
        }
        if (journalFault != null) {
            throw new FarmError(journalFault);
        }
    }

    @Override
    public void sync() {}

    @Override
    public void recorded(Event event) {}

    @Override
    public void running(long attemptId) {}

    @Override
    public void stepped() {}

    private void record(Event event) {
        append(event);
        state.apply(event);
    }

    /** A host, with its agent. */
    final class Node {
        final VirtualTime.Jvm jvm;

        /** The master's end. */
        final MemoryLink link;

        final Agent agent;
        private FakeProcesses processes;

        Node(int number) {
            jvm = number == 0 ? Run.this.jvm : cluster.time.newJvm();
            link = MemoryLink.between(cluster.time, Run.this.jvm, jvm);
            Host host = Given.host("n" + number, "mem=16 gpus=" + (number % 2 * 2));
            AgentConfig station = new AgentConfig(
                    host, WORKERS, false, Map.of(), stderr -> {}, new MpiEnvironment(Map.of(), Map.of()));
            agent = new Agent(
                    link.otherEnd(),
                    station,
                    number == 0 ? Run.this : null,
                    jvm,
                    (mark, environment, grace, stderr, successor) -> {
                        processes = new FakeProcesses(cluster, jvm, host.name(), grace);
                        return processes;
                    });
            jvm.start("agent", () -> {
                if (number > 0) {
                    jvm.sleep(Duration.ofMillis(cluster.random.nextInt(500)));
                    Run.this.jvm.start("link-set-up", () -> master.attach(link, true));
                }
                agent.run();
                if (number > 0) {
                    kill();
                }
            });
        }

        /** Its connection closes, and its guardian kills its jobs. */
        void kill() {
            jvm.kill();
            link.otherEnd().close();
            withJobs(FakeProcesses::close);
        }

        void powerOff() {
            link.cut();
            kill();
        }

        private void withJobs(Consumer<FakeProcesses> action) {
            if (processes != null) {
                action.accept(processes);
            }
        }
    }
}
