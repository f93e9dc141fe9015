package taskfarm.batch;

import static taskfarm.batch.BatchVariables.text;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a queue of OpenPBS or Torque grants to one job: its nodes and its limits. They have to be known in advance,
 * because PBS may leave a job that asks for more waiting in the queue.
 */
final class PbsQueue {
    private static final long NO_LIMIT = Long.MAX_VALUE;
    private static final String DEFAULT_CHUNK = "default_chunk.";

    private final Map<String, String> server;
    private final Map<String, String> own;
    /** The queues in which the job may come to run, by name: this one, or those that it routes to. */
    private final Map<String, Map<String, String>> destinations = new HashMap<>();

    private final String user;
    private final List<NodeKind> kinds;

    /**
     * A site may hide its queues and its server's settings, which then limit nothing.
     *
     * @param name empty for the default queue
     * @param example a directive with which the user can do without the list of nodes
     */
    PbsQueue(BatchTools tools, String name, String example) {
        user = text(tools.environment(), "USER");
        server = PbsAttributes.attributes(tools.query("qstat", "-B", "-f").stdout());
        Map<String, Map<String, String>> queues =
                PbsAttributes.records(tools.query("qstat", "-Q", "-f").stdout());
        String wanted = name.isEmpty() ? text(server, "default_queue") : name;
        own = queues.getOrDefault(withoutServer(wanted), Map.of());
        findDestinations(withoutServer(wanted), queues);
        kinds = tools.nodeKinds(example, this::nodes, "pbsnodes", "-a").stream()
                .map(this::withinLimits)
                .toList();
    }

    List<NodeKind> kinds() {
        return kinds;
    }

    /** As much of a node's {@code mem} or {@code ngpus} as a job may have on each of so many nodes. */
    long share(String resource, long ofNode, int nodes) {
        long limit = limit(resource, resource.equals("mem") ? PbsAttributes::bytes : PbsAttributes::count);
        return Math.min(ofNode, Math.max(1, limit / nodes));
    }

    private void findDestinations(String name, Map<String, Map<String, String>> queues) {
        Map<String, Map<String, String>> unvisited = new HashMap<>(queues);
        List<String> names = new ArrayList<>(List.of(name));
        for (int i = 0; i < names.size(); i++) {
            Map<String, String> queue = unvisited.remove(names.get(i));
            if (queue != null && queue.containsKey("route_destinations")) {
                for (String destination : text(queue, "route_destinations").split(",", -1)) {
                    names.add(withoutServer(destination));
                }
            } else if (queue != null) {
                destinations.put(names.get(i), queue);
            }
        }
    }

    private static String withoutServer(String queue) {
        return queue.split("@", 2)[0].strip();
    }

    /** If no node seems to belong to the queue, the site ties nodes to queues in some other way, and all count. */
    private List<NodeKind> nodes(String listing) {
        Collection<Map<String, String>> all = PbsAttributes.records(listing).values();
        List<Map<String, String>> usable = new ArrayList<>();
        Set<String> withOwnNodes =
                Set.copyOf(all.stream().map(node -> text(node, "queue")).toList());
        for (Map<String, String> node : all) {
            if (destinations.entrySet().stream()
                    .anyMatch(queue ->
                            text(node, "queue").equals(withOwnNodes.contains(queue.getKey()) ? queue.getKey() : "")
                                    && suits(node, queue.getValue()))) {
                usable.add(node);
            }
        }
        return (usable.isEmpty() ? all : usable).stream().map(this::node).toList();
    }

    /** Sites tie nodes to a queue by a partition, or by a label that each chunk gets, such as {@code Qlist=long}. */
    private static boolean suits(Map<String, String> node, Map<String, String> queue) {
        for (Map.Entry<String, String> setting : queue.entrySet()) {
            if (setting.getKey().startsWith(DEFAULT_CHUNK) && setting.getValue().matches("(?!False$)[A-Za-z].*")) {
                String labels = text(node, setting.getKey().replace(DEFAULT_CHUNK, "resources_available."));
                if (!List.of(labels.split(",", -1)).contains(setting.getValue())) {
                    return false;
                }
            }
        }
        return text(node, "partition").equals(text(queue, "partition"));
    }

    /** Torque has {@code np} and {@code gpus}, and its memory among the node's {@code status}. */
    private NodeKind node(Map<String, String> node) {
        Matcher installed = Pattern.compile("\\bphysmem=(\\w+)").matcher(text(node, "status"));
        long seconds = limit(
                "walltime", time -> ClockTime.parse(time).orElse(Duration.ZERO).toSeconds());
        return NodeKind.ofOneNode(
                !text(node, "state").matches(".*(down|offline|unknown|[sS]tale|unresolvable).*"),
                PbsAttributes.count(node.getOrDefault("resources_available.ncpus", text(node, "np"))),
                PbsAttributes.bytes(installed.find() ? installed.group(1) : text(node, "resources_available.mem")),
                PbsAttributes.count(node.getOrDefault("resources_available.ngpus", text(node, "gpus"))),
                seconds == NO_LIMIT ? Duration.ZERO : Duration.ofSeconds(seconds));
    }

    private NodeKind withinLimits(NodeKind kind) {
        long cpus = limit("ncpus", PbsAttributes::count);
        long count = Math.min(limit("nodect", PbsAttributes::count), Math.max(1, cpus / kind.cpus()));
        return new NodeKind(
                (int) Math.min(kind.count(), count),
                (int) Math.min(kind.cpus(), cpus),
                share("mem", kind.memory(), 1),
                (int) share("ngpus", kind.gpus(), 1),
                kind.timeLimit());
    }

    /** A routing queue passes a job to a destination that takes it, so the most generous of those counts. */
    private long limit(String resource, ToLongFunction<String> amount) {
        String most = "resources_max." + resource;
        long ofDestinations = destinations.values().stream()
                .mapToLong(queue -> Math.min(
                        orNoLimit(queue.getOrDefault(most, text(server, most)), amount),
                        orNoLimit(forUser(queue, resource), amount)))
                .max()
                .orElse(NO_LIMIT);
        return Math.min(
                ofDestinations,
                Math.min(orNoLimit(text(own, most), amount), orNoLimit(forUser(server, resource), amount)));
    }

    /** What all of a user's running jobs may hold, from the likes of {@code [u:PBS_GENERIC=64][u:ann=128]}. */
    private String forUser(Map<String, String> settings, String resource) {
        for (String who : List.of("u:" + user, "u:PBS_GENERIC", "o:PBS_ALL")) {
            Matcher limit = Pattern.compile("\\[" + Pattern.quote(who) + "=([\\w:]+)]")
                    .matcher(text(settings, "max_run_res." + resource));
            if (limit.find()) {
                return limit.group(1);
            }
        }
        return "";
    }

    private static long orNoLimit(String limit, ToLongFunction<String> amount) {
        long value = amount.applyAsLong(limit);
        return value > 0 ? value : NO_LIMIT;
    }
}
