package taskfarm.batch;

import static taskfarm.batch.BatchVariables.count;
import static taskfarm.batch.BatchVariables.has;
import static taskfarm.batch.BatchVariables.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Raw;
import taskfarm.os.StderrSink;
import taskfarm.os.Threads;

/** A job of OpenPBS, PBS Professional or Torque. */
final class PbsAllocation implements Allocation, Releasable {
    private static final int RELEASE_TRIES = 30;

    private final Map<String, String> environment;
    private final BatchTools tools;
    private final String thisHost;
    /** A name for each MPI process, whose index is what {@code pbsdsh -n} takes. */
    private final List<String> nodeFile;
    /** The server's record of the job; empty where it didn't answer. */
    private final Map<String, String> attributes;

    private final List<PbsChunk> chunks;
    private final PbsHosts hosts;
    private final FrozenTime frozen = new FrozenTime();

    /** Torque lists a host for each CPU. OpenPBS lists it for each process, and only its server knows the chunks. */
    private PbsAllocation(Map<String, String> environment, String thisHost) {
        this.environment = environment;
        this.thisHost = thisHost;
        tools = withPbsOnPath(environment);
        nodeFile = BatchVariables.linesIfAny(environment, "PBS_NODEFILE");
        attributes = PbsAttributes.attributes(
                tools.query("qstat", "-f", text(environment, "PBS_JOBID")).stdout());
        chunks = isTorque(environment) ? List.of() : PbsChunk.of(attributes);
        // Without the server's answer, NCPUS tells the CPUs of the first chunk.
        int least = isTorque(environment) ? 1 : count(environment, "NCPUS", 1);
        List<Grant> listed = Grant.merge(
                        nodeFile.stream().map(host -> new Grant(host, 1)).toList())
                .stream()
                .map(host -> new Grant(host.host(), Math.max(host.cpus(), least)))
                .toList();
        hosts = PbsHosts.of(listed, chunks, thisHost);
        if (hosts.grants().isEmpty()) {
            throw BatchVariables.unreadable(environment, "PBS_NODEFILE", "a file of hosts, but it is empty");
        }
    }

    static Allocation read(Map<String, String> environment, String thisHost) {
        return new PbsAllocation(environment, thisHost);
    }

    /** A job's PATH may be that of the login node, or a script's own. The node's pbs.conf says where OpenPBS is. */
    static BatchTools withPbsOnPath(Map<String, String> environment) {
        BatchTools tools = new BatchTools(environment);
        if (tools.isOnPath("pbs_tmrsh") || tools.isOnPath("pbsdsh")) {
            return tools;
        }
        try {
            Path settings = Raw.path(environment.getOrDefault("PBS_CONF_FILE", "/etc/pbs.conf"));
            Matcher home = Pattern.compile("(?m)^PBS_EXEC=(/.*)").matcher(Raw.of(Files.readAllBytes(settings)));
            return home.find() ? tools.with("PATH", home.group(1) + "/bin:" + text(environment, "PATH")) : tools;
        } catch (IOException none) {
            return tools;
        }
    }

    @Override
    public String id() {
        return text(environment, "PBS_JOBID");
    }

    @Override
    public String system() {
        return isTorque(environment) ? "torque" : "pbs";
    }

    @Override
    public boolean requeued() {
        return starts() > 1;
    }

    @Override
    public int starts() {
        return PbsAttributes.starts(attributes, isTorque(environment));
    }

    static boolean isTorque(Map<String, String> environment) {
        return has(environment, "PBS_NUM_PPN")
                || text(environment, "PBS_VERSION").startsWith("TORQUE");
    }

    @Override
    public List<Grant> grants() {
        return hosts.grants();
    }

    @Override
    public Optional<Grant> here() {
        return Grant.find(grants(), thisHost);
    }

    @Override
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (!hosts.unreachable().isEmpty()) {
            warnings.add("doing without " + String.join(", ", hosts.unreachable())
                    + ": PBS starts nothing on a node whose chunks have mpiprocs=0; leave that out of -l select");
        }
        List<String> shared = nodesWithUnnamedGpus();
        if (!shared.isEmpty()) {
            warnings.add(String.join(", ", shared) + ": PBS has granted some of the GPUs without saying which, so jobs"
                    + " get the first ones, which another batch job may use too; ask for all of a node's ngpus");
        }
        return warnings;
    }

    /** PBS says which GPUs a job has only through a hook, such as that for cgroups. */
    private List<String> nodesWithUnnamedGpus() {
        Map<String, Integer> granted = new LinkedHashMap<>();
        chunks.stream()
                .filter(chunk -> chunk.gpus() > 0)
                .forEach(chunk -> granted.merge(chunk.node(), chunk.gpus(), Integer::sum));
        if (granted.isEmpty() || environment.keySet().stream().anyMatch(name -> name.endsWith("_VISIBLE_DEVICES"))) {
            return List.of();
        }
        List<String> words = AgentLauncher.concat(List.of("pbsnodes"), List.copyOf(granted.keySet()));
        Map<String, Map<String, String>> nodes =
                PbsAttributes.records(tools.query(words.toArray(String[]::new)).stdout());
        granted.entrySet()
                .removeIf(node -> node.getValue()
                        >= PbsAttributes.count(
                                text(nodes.getOrDefault(node.getKey(), Map.of()), "resources_available.ngpus")));
        return List.copyOf(granted.keySet());
    }

    /** The variables can't tell a user's {@code ompthreads} from PBS's default, which is a chunk's CPUs. */
    @Override
    public int coresPerWorker() {
        return chunks.stream()
                .filter(chunk -> chunk.cpus() > 0)
                .mapToInt(PbsChunk::threads)
                .min()
                .orElse(1);
    }

    @Override
    public Optional<Instant> end() {
        boolean torque = isTorque(environment);
        Duration frozenFor = torque ? Duration.ZERO : frozen.soFar();
        String listing = tools.with("TZ", "UTC").queryOrFail(BatchTools.GIVE_WALLTIME, "qstat", "-f", id());
        return end(PbsAttributes.attributes(listing), torque ? "start_time" : "stime", frozenFor);
    }

    /**
     * OpenPBS doesn't count a suspension against the walltime, so the end moves by its length. There are two estimates
     * of that length, and either may be too long. The elapsed time that PBS has not counted is one, but its figure for
     * the time used is up to two minutes older than the record's {@code mtime}. The time for which this process was
     * frozen is the other, but not every freeze is a suspension. The smaller of the two is safe.
     */
    static Optional<Instant> end(Map<String, String> job, String startAttribute, Duration frozenFor) {
        Instant start = instant(text(job, startAttribute)).orElse(null);
        Duration limit = ClockTime.parse(text(job, "Resource_List.walltime")).orElse(null);
        if (start == null || limit == null) {
            return Optional.empty();
        }
        Duration used = ClockTime.parse(text(job, "resources_used.walltime")).orElse(Duration.ZERO);
        Duration uncounted = Duration.between(start, instant(text(job, "mtime")).orElse(start))
                .minus(used);
        return Optional.of(
                start.plus(limit).plusSeconds(Math.max(0, Math.min(uncounted.toSeconds(), frozenFor.toSeconds()))));
    }

    /** qstat prints times as C's ctime() does, in the zone that it is given; with some settings, as seconds. */
    private static Optional<Instant> instant(String time) {
        if (time.matches("[0-9]{9,11}( .*)?")) {
            return Optional.of(Instant.ofEpochSecond(Long.parseLong(time.split(" ", 2)[0])));
        }
        try {
            DateTimeFormatter ctime = DateTimeFormatter.ofPattern("EEE MMM d HH:mm:ss yyyy", Locale.US);
            return Optional.of(
                    LocalDateTime.parse(time.replace("  ", " "), ctime).toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    @Override
    public boolean mayRelease(String host) {
        return !isTorque(environment)
                && hosts.vnodesByHost().containsKey(host)
                && !host.equals(grants().get(0).host());
    }

    /** After a release, a {@code pbs_tmrsh} that was started before it may never hear that its task has ended. */
    @Override
    public boolean releaseBreaksMpi() {
        return true;
    }

    @Override
    public String release(List<String> idle) {
        List<String> words = new ArrayList<>(List.of("pbs_release_nodes", "-j", id()));
        idle.forEach(host -> words.addAll(hosts.vnodesByHost().getOrDefault(host, List.of())));
        ExternalCommand.Result result = tools.query(words.toArray(String[]::new));
        // For its first seconds a job is still starting in the server's eyes, although its script already runs.
        for (int tries = 1; tries < RELEASE_TRIES && result.complaint().contains("invalid for state"); tries++) {
            Threads.pause(Duration.ofSeconds(2));
            result = tools.query(words.toArray(String[]::new));
        }
        return result.succeeded() ? "" : result.complaint();
    }

    /** Neither launcher uses a shell. Only {@code pbs_tmrsh} returns the agent's status, and Torque lacks it. */
    @Override
    public AgentLaunchers startAgents(
            List<Grant> others, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit) {
        boolean tmrsh = !isTorque(environment) && tools.isOnPath("pbs_tmrsh");
        AgentLauncher.RemoteShell remoteShell = (host, words) -> AgentLauncher.concat(
                tmrsh
                        ? List.of("pbs_tmrsh", host)
                        : List.of("pbsdsh", "-n", Integer.toString(nodeFile.indexOf(host)), "--"),
                words);
        return new AgentLaunchers(tools, stderr, onExit)
                .launch(() -> AgentLauncher.perHost(others, command, remoteShell));
    }
}
