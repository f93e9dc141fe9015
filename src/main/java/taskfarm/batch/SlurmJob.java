package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The controller's record of one job. It alone tells what the job holds on each node: variables describe the first.
 *
 * @param text empty where the controller didn't answer
 */
record SlurmJob(String text) {
    /** As in {@code Nodes=n[3-4] CPU_IDs=0-3 Mem=4096 GRES=gpu:a100:2(IDX:0-1)}. */
    private static final Pattern NODE_RESOURCES =
            Pattern.compile("(?m)^\\s+Nodes=(\\S+) CPU_IDs=\\S+ Mem=(\\d{1,12})(.*)");

    private static final Pattern GPUS = Pattern.compile("[=,]gpu(?::[^:(,]+)?:(\\d{1,6})\\(");

    /**
     * What the job holds on each of some nodes.
     *
     * @param nodes in SLURM's compressed form
     * @param memory in bytes; 0 where the site doesn't schedule memory
     */
    record NodeResources(String nodes, long memory, int gpus) {}

    static SlurmJob query(BatchTools tools, String id) {
        String shown = tools.query("scontrol", "--details", "show", "job", id).stdout();
        // The id also stands for the rest of its job array or heterogeneous job.
        for (String job : shown.split("(?m)^(?=JobId=)", -1)) {
            if (job.startsWith("JobId=" + id + " ")) {
                return new SlurmJob(job);
            }
        }
        return new SlurmJob("");
    }

    List<NodeResources> nodeResources() {
        List<NodeResources> nodeResources = new ArrayList<>();
        for (Matcher line = NODE_RESOURCES.matcher(text); line.find(); ) {
            int gpus = 0;
            for (Matcher kind = GPUS.matcher(line.group(3)); kind.find(); ) {
                gpus += Integer.parseInt(kind.group(1));
            }
            nodeResources.add(new NodeResources(line.group(1), Long.parseLong(line.group(2)) << 20, gpus));
        }
        return nodeResources;
    }

    boolean isPreemptedAndRequeueable() {
        return text.matches("(?s).*\\sPreemptTime=(?!None).*") && text.matches("(?s).*\\sRequeue=1 .*BatchFlag=1\\b.*");
    }
}
