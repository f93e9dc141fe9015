package taskfarm.batch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks {@code sinfo} what a partition has. */
final class SlurmNodes {
    private static final Pattern GPUS = Pattern.compile("(?:^|,)gpu:(?:[^:,(]+:)?(\\d{1,4})(?![\\w:])");

    private SlurmNodes() {}

    /** @param queue partitions, separated by commas; empty for the default one */
    static List<NodeKind> of(Tools tools, String queue) {
        String wanted = queue.isEmpty() ? BatchVariables.text(tools.environment(), "SBATCH_PARTITION") : queue;
        String listing = tools.without(List.of("SINFO_"))
                .answer(
                        "try again, or give both --nodes and --walltime",
                        "sinfo",
                        "-a",
                        "-h",
                        "-N",
                        "-o",
                        "%P %c %m %l %G");
        Map<NodeKind, Integer> counts = new HashMap<>();
        for (String line : listing.lines().toList()) {
            String[] fields = line.strip().split(" +", 5);
            if (fields.length == 5 && isWanted(fields[0], wanted) && BatchVariables.number(fields[1]) > 0) {
                long memory = Math.max(0L, BatchVariables.number(fields[2])) << 20;
                // A node whose memory was never configured claims one megabyte.
                NodeKind kind = new NodeKind(
                        0,
                        Integer.parseInt(fields[1]),
                        memory > 1 << 20 ? memory : 0,
                        gpus(fields[4]),
                        ClockTime.parse(fields[3]).orElse(Duration.ZERO));
                counts.merge(kind, 1, Integer::sum);
            }
        }
        List<NodeKind> kinds = new ArrayList<>();
        counts.forEach((kind, count) ->
                kinds.add(new NodeKind(count, kind.cpus(), kind.memory(), kind.gpus(), kind.timeLimit())));
        return kinds;
    }

    private static boolean isWanted(String partition, String wanted) {
        return wanted.isEmpty()
                ? partition.endsWith("*")
                : List.of(wanted.split(",", -1)).contains(partition.replace("*", ""));
    }

    private static int gpus(String resources) {
        int gpus = 0;
        for (Matcher found = GPUS.matcher(resources); found.find(); ) {
            gpus += Integer.parseInt(found.group(1));
        }
        return gpus;
    }
}
