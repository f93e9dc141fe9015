package taskfarm.sim;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import taskfarm.agent.Agent;
import taskfarm.agent.AgentConfig;
import taskfarm.agent.MasterFollower;
import taskfarm.agent.Masters;
import taskfarm.agent.Standby;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Host;
import taskfarm.journal.Claim;
import taskfarm.os.ExitStatus;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.os.StderrSink;
import taskfarm.process.JobProcesses;
import taskfarm.protocol.Link;
import taskfarm.schedule.Given;

/** One batch job of a {@link Submission}: two hosts with real agents, and a real standby on the first. */
final class Allocation {
    private static final Duration LEAVING = Duration.ofSeconds(1);

    final Submission submission;
    final int position;
    final List<Node> nodes = new ArrayList<>();
    final List<MovingMaster> candidates = new ArrayList<>();
    final Instant end;
    boolean isOver;

    private final Cluster cluster;

    Allocation(Submission submission, int position, Duration walltime) {
        this.submission = submission;
        this.cluster = submission.cluster;
        this.position = position;
        this.end = cluster.time.now().plus(walltime);
        nodes.add(new Node(0));
        nodes.add(new Node(1));
        cluster.time.in(walltime.minusSeconds(2), () -> nodes.forEach(node -> node.follower.halt()));
        cluster.time.in(walltime, this::kill);
    }

    /** As scancel does it: the jobs get TERM first and exit with 0, the farm's processes a little later, and then KILL. */
    void terminate(Duration lag) {
        nodes.forEach(node -> node.processes.forEach(jobs -> jobs.endAll(Given.success(1))));
        cluster.time.in(lag, () -> {
            nodes.forEach(node -> node.follower.halt());
            candidates.forEach(MovingMaster::terminate);
        });
        cluster.time.in(Duration.ofSeconds(30), this::kill);
    }

    void kill() {
        if (!isOver) {
            isOver = true;
            nodes.forEach(Node::kill);
            candidates.forEach(candidate -> candidate.exit(ExitStatus.ofSignal(Signal.KILL)));
            submission.queueNext();
        }
    }

    /** A host, with its agent's process. */
    final class Node implements Masters {
        final VirtualTime.Jvm jvm = cluster.time.newJvm();
        final MasterFollower follower;
        final List<FakeProcesses> processes = new ArrayList<>();

        /** The agent's ends, each with the host of its master. */
        final Map<MemoryLink, Node> links = new LinkedHashMap<>();

        /** How old this host's view of the claims is. */
        Duration cacheAge = Duration.ZERO;

        Instant filesStalledUntil = Instant.MIN;
        boolean isCutOff;

        private final String name;

        Node(int number) {
            name = "a" + position + "n" + number;
            Host host = Given.host(name, "mem=16 gpus=2").endingBy(end);
            AgentConfig config = new AgentConfig(
                    host,
                    Run.WORKERS,
                    false,
                    Map.of(),
                    stderr -> {},
                    new MpiEnvironment(Map.of(), Map.of("SLURM_JOB_ID", "" + position, "SLURM_JOB_NODELIST", name)));
            follower = new MasterFollower(
                    this,
                    () -> new Agent(
                            config, 1 + cluster.random.nextInt(Integer.MAX_VALUE), position, jvm, this::supervise),
                    Duration.ofSeconds(30),
                    jvm);
            jvm.start(
                    "agent",
                    number == 0
                            ? this::runBatchScript
                            : () -> {
                                follower.run();
                                kill();
                            });
        }

        /** Waits as a call to the file system does. */
        void touchFiles(Platform process) {
            process.sleep(Duration.ofNanos(cluster.random.nextInt(2_000_000)));
            while (process.instant().isBefore(filesStalledUntil)) {
                process.sleep(Duration.between(process.instant(), filesStalledUntil));
            }
        }

        @Override
        public Claim latest() {
            touchFiles(jvm);
            return submission.claim(cacheAge);
        }

        @Override
        public Link connect(int number) throws IOException {
            jvm.sleep(Duration.ofMillis(cluster.random.nextInt(600)));
            MovingMaster master = submission.masters.get(number - 1);
            if (master.master == null) {
                return null;
            } else if (master.jvm.isDead() || !reaches(master.node)) {
                throw new IOException("no answer");
            }
            MemoryLink link = MemoryLink.between(cluster.time, jvm, master.jvm);
            links.put(link, master.node);
            master.accept(link.otherEnd());
            return link;
        }

        void cutOff(boolean cut) {
            isCutOff = cut;
            for (Allocation allocation : submission.allocations) {
                for (Node node : allocation.nodes) {
                    node.links.forEach((link, master) -> {
                        if (!node.reaches(master)) {
                            link.cut();
                        } else if (node == this || master == this) {
                            link.mend();
                        }
                    });
                }
            }
        }

        /** Its connections close, and its guardians kill its jobs. */
        void kill() {
            jvm.kill();
            links.keySet().forEach(MemoryLink::close);
            processes.forEach(FakeProcesses::close);
        }

        /** The batch system notices after a while where it has held the batch script. */
        void powerOff() {
            cutOff(true);
            kill();
            if (this == nodes.get(0)) {
                candidates.forEach(MovingMaster::powerOff);
                cluster.time.in(Duration.ofSeconds(15), Allocation.this::kill);
            }
        }

        private boolean reaches(Node other) {
            return other == this || !(isCutOff || other.isCutOff);
        }

        private JobProcesses supervise(
                long mark, List<String> environment, Duration grace, StderrSink stderr, String successor) {
            processes.add(new FakeProcesses(cluster, jvm, name, grace));
            return processes.get(processes.size() - 1);
        }

        private void runBatchScript() {
            Standby standby = new Standby(this::latest, this::runMaster, Submission.HOST_TIMEOUT, end, jvm);
            standby.start();
            follower.run();
            standby.close();
            jvm.sleep(LEAVING);
            candidates.forEach(MovingMaster::terminate);
            candidates.forEach(candidate -> candidate.awaitExit(jvm));
            Allocation.this.kill();
        }

        private int runMaster(int number) {
            MovingMaster candidate = new MovingMaster(Allocation.this, number);
            candidates.add(candidate);
            return candidate.awaitExit(jvm);
        }
    }
}
