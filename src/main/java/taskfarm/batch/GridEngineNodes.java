package taskfarm.batch;

import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks Grid Engine's {@code qstat} what a queue has. */
final class GridEngineNodes {
    /** Host, slots and states, as in {@code all.q@n1 BIP 0/0/4 1.32 lx-amd64 d}; then a line for each resource. */
    private static final Pattern INSTANCE =
            Pattern.compile("(?m)^\\S+@(\\S+) +\\S+ +\\d+/\\d+/(\\d{1,9})(?: +\\S+ +\\S+ *(\\w*))?.*((?:\\n\\t.*)*+)");

    private static final Pattern SIZE = Pattern.compile("(\\d{1,15}(?:\\.\\d+)?)([kmgtKMGT]?)");

    /** A job goes to whichever of a host's queues takes it. */
    private static final Comparator<NodeKind> MORE_GENEROUS = Comparator.comparingInt(NodeKind::count)
            .thenComparingInt(NodeKind::cpus)
            .thenComparing(node -> node.timeLimit().isZero())
            .thenComparing(NodeKind::timeLimit);

    private GridEngineNodes() {}

    /** @param queue empty for all */
    static List<NodeKind> of(BatchTools tools, String queue) {
        String wanted = queue.isEmpty() ? "*" : queue;
        return tools.nodeKinds(
                "-pe mpi 64", GridEngineNodes::hosts, "qstat", "-f", "-F", "mem_total,h_rt,s_rt", "-q", wanted);
    }

    static List<NodeKind> hosts(String listing) {
        Map<String, NodeKind> hosts = new LinkedHashMap<>();
        for (Matcher instance = INSTANCE.matcher(listing); instance.find(); ) {
            String states = instance.group(3) == null ? "" : instance.group(3);
            Matcher memory = Pattern.compile(":mem_total=(\\S+)").matcher(instance.group(4));
            Duration limit = Pattern.compile(":[hs]_rt=([\\d:]+)")
                    .matcher(instance.group(4))
                    .results()
                    .flatMap(time -> time(time.group(1)).stream())
                    .min(Duration::compareTo)
                    .orElse(Duration.ZERO);
            NodeKind node = NodeKind.ofOneNode(
                    !states.matches(".*[duE].*"),
                    Integer.parseInt(instance.group(2)),
                    memory.find() ? bytes(memory.group(1)) : 0,
                    0,
                    limit);
            hosts.merge(instance.group(1), node, BinaryOperator.maxBy(MORE_GENEROUS));
        }
        return List.copyOf(hosts.values());
    }

    /** Here days come before a colon, as in {@code 2:00:00:00}. */
    private static Optional<Duration> time(String text) {
        return ClockTime.parse(text.replaceFirst("^(\\d+):(?=\\d+:\\d+:\\d+$)", "$1-"));
    }

    /** A capital letter is a power of 1024, and a small one of 1000. Anything else, such as INFINITY, gives 0. */
    static long bytes(String size) {
        Matcher parts = SIZE.matcher(size);
        if (!parts.matches()) {
            return 0;
        }
        String letter = parts.group(2).toLowerCase(Locale.ROOT);
        int power = letter.isEmpty() ? 0 : "kmgt".indexOf(letter) + 1;
        return (long)
                (Double.parseDouble(parts.group(1)) * Math.pow(letter.equals(parts.group(2)) ? 1000 : 1024, power));
    }
}
