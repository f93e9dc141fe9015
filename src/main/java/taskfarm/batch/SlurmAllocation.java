package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.has;
import static taskfarm.batch.BatchVariables.text;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import taskfarm.os.StderrSink;
import taskfarm.os.UserError;

/** A SLURM job, seen from its batch script, from an {@code salloc} shell or from one of its steps. */
final class SlurmAllocation implements Allocation, Preemptible, Releasable {
    /** From 24.11: 1 in a step of which the kernel kills every process as soon as one runs out of memory. */
    static final String OOM_KILL_STEP = "SLURM_OOM_KILL_STEP";

    static final String CLUSTERS = "SLURM_CLUSTERS";

    private static final int MOST_RELEASE_TRIES = 6;

    private final Map<String, String> environment;
    private final List<SlurmComponent> components;
    /** The component in which each host's agent runs: the first that holds the host. */
    private final Map<String, SlurmComponent> componentByHost = new HashMap<>();

    private @Nullable List<Grant> grants;

    private SlurmAllocation(Map<String, String> environment) {
        this.environment = environment;
        components = SlurmComponent.of(environment);
        for (SlurmComponent component : components) {
            for (Grant node : component.cpus()) {
                componentByHost.putIfAbsent(node.host(), component);
            }
        }
    }

    static Allocation read(Map<String, String> environment) {
        return new SlurmAllocation(environment);
    }

    /** Commands that ask this job's own cluster, whichever others the user has named for submitting. */
    static BatchTools tools(Map<String, String> environment) {
        BatchTools local = new BatchTools(environment).without(List.of(CLUSTERS));
        // salloc sets this for a job on another cluster, and of SLURM's commands only srun reads it.
        String working = text(environment, "SLURM_WORKING_CLUSTER");
        return working.isEmpty() || has(environment, "SLURMD_NODENAME")
                ? local
                : local.with(CLUSTERS, working.split(":", 2)[0]);
    }

    @Override
    public synchronized List<Grant> grants() {
        if (grants == null) {
            List<Grant> all = new ArrayList<>();
            for (SlurmComponent component : components) {
                for (Grant grant : component.grants()) {
                    if (component.equals(componentByHost.get(grant.host()))) {
                        all.add(grant);
                    }
                }
            }
            grants = List.copyOf(all);
        }
        return grants;
    }

    @Override
    public List<String> warnings() {
        for (SlurmComponent component : components) {
            if (componentByHost.size() > 1 && component.nodeResources().isEmpty()) {
                return List.of("`scontrol --details show job " + component.text("SLURM_JOB_ID") + "` gave no answer"
                        + " here, so each node is taken to have this one's GPUs and the memory that was asked for;"
                        + " ask for nodes that are alike, and give --mem");
            }
        }
        return List.of();
    }

    @Override
    public String id() {
        return text(environment, "SLURM_JOB_ID");
    }

    @Override
    public String system() {
        return "slurm";
    }

    @Override
    public boolean requeued() {
        return starts() > 1;
    }

    @Override
    public int starts() {
        return count(environment, "SLURM_RESTART_COUNT", 0) + 1;
    }

    @Override
    public Optional<Grant> here() {
        // If one job running out of memory would kill the master too, this node's jobs get a step of their own.
        return text(environment, OOM_KILL_STEP).equals("1")
                ? Optional.empty()
                : thisNode().filter(grant -> !confinedToPartOf(grant));
    }

    private Optional<Grant> thisNode() {
        return Grant.find(grants(), text(environment, "SLURMD_NODENAME"));
    }

    /** Under {@code srun -n1 -c1} only an agent, in a step of its own, can reach the node's other CPUs, or its GPUs. */
    private boolean confinedToPartOf(Grant grant) {
        return TaskIndex.inNumberedStep(environment)
                && (count(environment, "SLURM_CPUS_ON_NODE", 0) < grant.cpus()
                        || (grant.gpus() > 0 && !has(environment, "SLURM_GPUS_ON_NODE")));
    }

    /** All workers of a run are alike, so among components the narrowest task counts. */
    @Override
    public int coresPerWorker() {
        int cores = Integer.MAX_VALUE;
        for (SlurmComponent component : components) {
            cores = Math.min(cores, component.coresPerTask());
        }
        return cores;
    }

    /** SLURM moves the end of a suspended job only when it resumes it, so until then the time left counts. */
    @Override
    public Optional<Instant> end() {
        SqueueRow row = querySqueue();
        if (row.left().equals("UNLIMITED")) {
            return Optional.of(Instant.MAX);
        }
        return switch (row.state()) {
            case "SUSPENDED" -> ClockTime.parse(row.left()).map(Instant.now()::plus);
            case "RUNNING", "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED" -> epoch(row.end());
            default -> Optional.empty(); // The time is that of a cancellation, or of the next start.
        };
    }

    /** From 23.02. It doesn't follow a changed limit. */
    @Override
    public Optional<Instant> endAtStart() {
        return epoch(text(environment, "SLURM_JOB_END_TIME"));
    }

    @Override
    public boolean isSuspended() {
        try {
            return List.of("SUSPENDED", "STOPPED").contains(querySqueue().state());
        } catch (UserError | OutOfMemoryError unanswered) { // The latter where ulimit -u leaves no thread.
            return false;
        }
    }

    private record SqueueRow(String state, String end, String left) {}

    private SqueueRow querySqueue() {
        String answer = tools(environment)
                .without(List.of("SQUEUE_"))
                .with("SLURM_TIME_FORMAT", "%s")
                .queryOrFail(BatchTools.GIVE_WALLTIME, "squeue", "-h", "-j", id(), "-o", "%A %T %e %L");
        // The id also stands for the rest of its job array or heterogeneous job.
        for (String line : answer.lines().toList()) {
            String[] fields = line.strip().split(" ", -1);
            if (fields.length == 4 && fields[0].equals(id())) {
                return new SqueueRow(fields[1], fields[2], fields[3]);
            }
        }
        return new SqueueRow("", "", "");
    }

    private static Optional<Instant> epoch(String seconds) {
        return seconds.matches("[1-9][0-9]{0,11}")
                ? Optional.of(Instant.ofEpochSecond(Long.parseLong(seconds)))
                : Optional.empty();
    }

    @Override
    public AgentLaunchers startAgents(
            List<Grant> hosts, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit) {
        AgentLaunchers start = new AgentLaunchers(SlurmSteps.tools(environment), stderr, onExit);
        for (SlurmComponent component : components) {
            List<Grant> own = hosts.stream()
                    .filter(grant -> component.equals(componentByHost.get(grant.host())))
                    .toList();
            start.launch(() -> new SlurmSteps(component, command).launchers(own, SlurmSteps.MAX_STEPS));
        }
        return start;
    }

    /** At the start of a GraceTime SLURM sends TERM to a job's steps only, so this starts one that does nothing. */
    @Override
    public void listenForNotice(Runnable noticed) {
        String master = "--pid=" + ProcessHandle.current().pid();
        List<String> idle = List.of("tail", master, "--sleep-interval=0.5", "--follow", "/dev/null");
        try {
            startAgents(thisNode().stream().toList(), idle, said -> {}, (hosts, clean, reason) -> noticed.run());
        } catch (OutOfMemoryError noThreadLeft) {
            // When ulimit -u leaves no thread, the periodic queries for the end time have to do.
        }
    }

    @Override
    public boolean mayRelease(String host) {
        return components.size() == 1 && !host.equals(grants().get(0).host());
    }

    /** After a change of size, a job waits for a new number from the accounting database, even where there is none. 24.11 doesn't. */
    @Override
    public boolean releasesOnlyOnce() {
        String settings = tools(environment).query("scontrol", "show", "config").stdout();
        return settings.matches("(?s).*\\nAccountingStorageType += accounting_storage/none\n.*");
    }

    /** The list of nodes to keep must not name one that has failed meanwhile. scontrol leaves two scripts in its directory. */
    @Override
    public String release(List<String> hosts) {
        BatchTools tools = tools(environment).without(List.of("SQUEUE_"));
        ExternalCommand.Result held = tools.query("scontrol", "--oneliner", "show", "job", id());
        Matcher nodes = Pattern.compile("(?m)^JobId=" + Pattern.quote(id()) + " .* NodeList=(\\S+)")
                .matcher(held.stdout());
        if (!nodes.find()) {
            return held.complaint();
        }
        List<String> kept = new ArrayList<>(SlurmLists.hosts(nodes.group(1)));
        kept.removeAll(hosts);
        String inOwnFolder = "d=$(mktemp -d) && cd \"$d\" || exit; \"$@\"; s=$?; rm -rf \"$d\"; exit $s";
        String[] words = {
            "/bin/sh",
            "-c",
            inOwnFolder,
            "sh",
            "scontrol",
            "update",
            "JobId=" + id(),
            "NodeList=" + String.join(",", kept)
        };
        ExternalCommand.Result result = tools.query(words);
        // The controller waits five seconds for a busy accounting database before it says so.
        for (int tries = 1; tries < MOST_RELEASE_TRIES && result.complaint().contains("try again"); tries++) {
            result = tools.query(words);
        }
        return result.succeeded() ? "" : result.complaint();
    }

    @Override
    public boolean mayBeRequeuedAtEnd() {
        return SlurmJob.query(tools(environment), id()).isPreemptedAndRequeueable();
    }
}
