package taskfarm.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.UserError;

/** What the partitions to which a job is submitted have, and how much of a node's memory they let it have. */
final class SlurmPartition {
    private static final Pattern GPUS = Pattern.compile("(?:^|,)gpu:(?:[^:,(]+:)?(\\d{1,4})(?![\\w:])");
    private static final Pattern NAME = Pattern.compile("^PartitionName=(\\S+)");

    private final BatchTools tools;
    private final String wanted;
    private final List<SlurmMemory.Cap> caps = new ArrayList<>();

    /**
     * Asks for the caps on memory. Without an answer there are taken to be none.
     *
     * @param queue partitions, separated by commas; empty for the default one
     */
    SlurmPartition(BatchTools tools, String queue) {
        this.tools = tools;
        wanted = queue.isEmpty() ? BatchVariables.text(tools.environment(), "SBATCH_PARTITION") : queue;
        String partitions = tools.query("scontrol", "--all", "--oneliner", "show", "partition")
                .stdout();
        String config = partitions.isEmpty()
                ? ""
                : tools.query("scontrol", "show", "config").stdout();
        for (String line : partitions.lines().toList()) {
            Matcher name = NAME.matcher(line);
            if (name.find() && isWanted(name.group(1) + (line.contains(" Default=YES") ? "*" : ""))) {
                SlurmMemory.cap(line, config).ifPresent(caps::add);
            }
        }
    }

    /** The kinds of node, each with the memory that a job may have on it. */
    List<NodeKind> kinds() {
        return installed().stream().map(this::capped).toList();
    }

    /**
     * The option that asks for the most memory that is allowed; empty where a node's whole memory is. Under a cap, a
     * job with {@code --mem=0} is refused or never starts, and so is one that names no memory, unless the site has a
     * default.
     */
    Optional<String> cappedMemory(BatchRequest request) {
        List<NodeKind> installed;
        try {
            installed = caps.isEmpty() ? List.of() : installed();
        } catch (UserError noAnswer) {
            return Optional.empty(); // With --nodes and --walltime given, a submission must not depend on sinfo.
        }
        List<NodeKind> allowed = installed.stream().map(this::capped).toList();
        if (allowed.equals(installed)) {
            return Optional.empty();
        }
        NodeKind node = NodeKind.usual(allowed, request.needs());
        long mebibytes = node.memory() >> 20;
        if (mebibytes < node.cpus()) {
            return Optional.empty();
        }
        boolean perCpu = request.cpusPerNode() > 0 || caps.stream().anyMatch(SlurmMemory.Cap::perCpu);
        return Optional.of(perCpu ? "--mem-per-cpu=" + mebibytes / node.cpus() : "--mem=" + mebibytes);
    }

    private NodeKind capped(NodeKind node) {
        long memory = node.memory();
        for (SlurmMemory.Cap cap : caps) {
            memory = Math.min(memory, cap.on(node));
        }
        return withMemory(node, node.count(), memory);
    }

    private List<NodeKind> installed() {
        String listing = tools.without(List.of("SINFO_"))
                .queryOrFail(
                        "try again, or give both --nodes and --walltime",
                        "sinfo",
                        "-a",
                        "-h",
                        "-N",
                        "-o",
                        "%N %P %c %m %l %G");
        Map<NodeKind, List<String>> alike = new HashMap<>();
        Map<String, NodeKind> nodes = new HashMap<>();
        for (String line : listing.lines().toList()) {
            String[] fields = line.strip().split(" +", 6);
            if (fields.length == 6 && isWanted(fields[1]) && BatchVariables.number(fields[2]) > 0) {
                nodes.putIfAbsent(fields[0], kind(fields)); // A node has a line for each of its partitions.
            }
        }
        nodes.forEach((name, kind) ->
                alike.computeIfAbsent(kind, first -> new ArrayList<>()).add(name));
        if (alike.isEmpty()) {
            return List.of();
        }
        // sinfo doesn't tell what a node keeps back for its system, so one of each kind is looked at.
        List<String> samples =
                alike.values().stream().map(names -> names.get(0)).toList();
        Map<String, Long> usable = SlurmMemory.ofNodes(tools, String.join(",", samples));
        List<NodeKind> kinds = new ArrayList<>();
        alike.forEach((kind, names) ->
                kinds.add(withMemory(kind, names.size(), usable.getOrDefault(names.get(0), kind.memory()))));
        return kinds;
    }

    private static NodeKind kind(String[] fields) {
        long memory = Math.max(0L, BatchVariables.number(fields[3])) << 20;
        int gpus = 0;
        for (Matcher found = GPUS.matcher(fields[5]); found.find(); ) {
            gpus += Integer.parseInt(found.group(1));
        }
        // A node whose memory was never configured claims one megabyte.
        return new NodeKind(
                0,
                Integer.parseInt(fields[2]),
                memory > 1 << 20 ? memory : 0,
                gpus,
                ClockTime.parse(fields[4]).orElse(Duration.ZERO));
    }

    private static NodeKind withMemory(NodeKind kind, int count, long memory) {
        return new NodeKind(count, kind.cpus(), memory, kind.gpus(), kind.timeLimit());
    }

    /** A star ends the name of the default partition. */
    private boolean isWanted(String partition) {
        return wanted.isEmpty()
                ? partition.endsWith("*")
                : List.of(wanted.split(",", -1)).contains(partition.replace("*", ""));
    }
}
