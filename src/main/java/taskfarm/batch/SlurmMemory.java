package taskfarm.batch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory SLURM lets jobs have. Its own figures are in MiB; those of this class are in bytes. */
final class SlurmMemory {
    /** {@code show config} has blanks around the sign, and {@code show partition} has none. No cap is UNLIMITED. */
    private static final Pattern CAP = Pattern.compile("\\bMaxMemPer(CPU|Node) *= *([1-9]\\d{0,11})\\b");

    private static final Pattern NODE = Pattern.compile("(?m)^NodeName=(\\S+) .*? RealMemory=(\\d{1,12})(.*)");
    private static final Pattern KEPT_BACK = Pattern.compile(" MemSpecLimit=(\\d{1,12})");

    private SlurmMemory() {}

    /** {@code MaxMemPerCPU} or {@code MaxMemPerNode}. */
    record Cap(long bytes, boolean perCpu) {
        long on(NodeKind node) {
            return perCpu ? bytes * node.cpus() : bytes;
        }
    }

    /** @param partition its line of {@code scontrol --oneliner show partition}; its own cap replaces the cluster's */
    static Optional<Cap> cap(String partition, String config) {
        for (String settings : List.of(partition, config)) {
            Matcher cap = CAP.matcher(settings);
            if (cap.find()) {
                return Optional.of(
                        new Cap(Long.parseLong(cap.group(2)) << 20, cap.group(1).equals("CPU")));
            }
        }
        return Optional.empty();
    }

    /**
     * What a job that asks for all of a node's memory gets, for each node of which that is known.
     *
     * @param nodes in SLURM's compressed form
     */
    static Map<String, Long> ofNodes(BatchTools tools, String nodes) {
        Map<String, Long> memory = new HashMap<>();
        String shown = tools.query("scontrol", "--all", "--oneliner", "show", "node", nodes)
                .stdout();
        for (Matcher node = NODE.matcher(shown); node.find(); ) {
            Matcher keptBack = KEPT_BACK.matcher(node.group(3));
            long mebibytes = Long.parseLong(node.group(2)) - (keptBack.find() ? Long.parseLong(keptBack.group(1)) : 0);
            // A node whose memory was never configured claims one megabyte.
            if (mebibytes > 1) {
                memory.put(node.group(1), mebibytes << 20);
            }
        }
        return memory;
    }
}
