package taskfarm.batch;

import static taskfarm.batch.BatchVariables.unreadable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One component of a heterogeneous SLURM job, which has its own id, nodes and variables; or all of a plain job. */
final class SlurmComponent {
    private final Map<String, String> environment;
    private final int group;
    private @Nullable List<SlurmJob.NodeResources> nodeResources;

    /** @param group its number for {@code srun --het-group}; negative for a plain job */
    SlurmComponent(Map<String, String> environment, int group) {
        this.environment = environment;
        this.group = group;
    }

    static List<SlurmComponent> of(Map<String, String> environment) {
        List<SlurmComponent> components = new ArrayList<>();
        // A plain job that was submitted from a heterogeneous one has inherited its variables.
        String id = BatchVariables.text(environment, "SLURM_JOB_ID");
        boolean isOwn = false;
        for (int group = 0; group < BatchVariables.count(environment, "SLURM_HET_SIZE", 0); group++) {
            components.add(new SlurmComponent(environment, group));
            isOwn |= components.get(group).text("SLURM_JOB_ID").equals(id);
        }
        if (!isOwn) {
            return List.of(new SlurmComponent(environment, -1));
        }
        if (TaskIndex.inNumberedStep(environment)) {
            for (SlurmComponent component : components) {
                if (component.holdsStep()) {
                    return List.of(component);
                }
            }
        }
        return components;
    }

    /**
     * Whether the current step runs in this component. No variable names a step's component, and the variables without
     * a suffix are a mixture: they hold the first component's id, the step's nodes and the CPU counts of the step's
     * component.
     */
    private boolean holdsStep() {
        List<String> nodes = SlurmLists.hosts(BatchVariables.text(environment, "SLURM_JOB_NODELIST"));
        return text("SLURM_JOB_CPUS_PER_NODE").equals(BatchVariables.text(environment, "SLURM_JOB_CPUS_PER_NODE"))
                && SlurmLists.hosts(text("SLURM_JOB_NODELIST")).containsAll(nodes);
    }

    int group() {
        return group;
    }

    String text(String variable) {
        return BatchVariables.text(environment, withGroupSuffix(variable));
    }

    int coresPerTask() {
        return Math.max(1, BatchVariables.count(environment, withGroupSuffix("SLURM_CPUS_PER_TASK"), 1));
    }

    /** The nodes and their CPUs, from the environment alone. */
    List<Grant> cpus() {
        List<String> hosts = SlurmLists.hosts(text("SLURM_JOB_NODELIST"));
        if (hosts.isEmpty()) {
            throw unreadable(environment, withGroupSuffix("SLURM_JOB_NODELIST"), "a list of nodes such as n[1-4]");
        }
        List<Integer> cpus = SlurmLists.counts(text("SLURM_JOB_CPUS_PER_NODE"));
        if (cpus.size() != hosts.size()) {
            throw unreadable(
                    environment, withGroupSuffix("SLURM_JOB_CPUS_PER_NODE"), "a count for each node of the job");
        }
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < hosts.size(); i++) {
            grants.add(new Grant(hosts.get(i), cpus.get(i)));
        }
        return grants;
    }

    /** Asks the controller, once. Empty where it doesn't answer. */
    synchronized List<SlurmJob.NodeResources> nodeResources() {
        if (nodeResources == null) {
            nodeResources = SlurmJob.query(SlurmAllocation.tools(environment), text("SLURM_JOB_ID"))
                    .nodeResources();
        }
        return nodeResources;
    }

    /**
     * The nodes with their CPUs, memory and GPUs. Without the controller's answer, every node is taken to be like the
     * first.
     */
    List<Grant> grants() {
        Map<String, SlurmJob.NodeResources> byNode = new HashMap<>();
        for (SlurmJob.NodeResources resources : nodeResources()) {
            for (String node : SlurmLists.hosts(resources.nodes())) {
                byNode.put(node, resources);
            }
        }
        SlurmJob.NodeResources likeTheFirst = new SlurmJob.NodeResources("", 0, (int) amount("SLURM_GPUS_ON_NODE"));
        Map<String, Long> wholeNodes = null;
        List<Grant> grants = new ArrayList<>();
        for (Grant node : cpus()) {
            SlurmJob.NodeResources held = byNode.getOrDefault(node.host(), likeTheFirst);
            long memory = held.memory() > 0 ? held.memory() : memoryAskedFor(node.cpus(), held.gpus());
            if (memory == 0 && !byNode.isEmpty()) {
                if (wholeNodes == null) {
                    wholeNodes = SlurmMemory.ofNodes(SlurmAllocation.tools(environment), text("SLURM_JOB_NODELIST"));
                }
                memory = wholeNodes.getOrDefault(node.host(), 0L);
            }
            grants.add(new Grant(node.host(), node.cpus(), memory, held.gpus()));
        }
        return grants;
    }

    /**
     * The memory that the job asked for, for a site that doesn't schedule memory and so records none. 0 stands for the
     * whole node's.
     */
    private long memoryAskedFor(int cpus, int gpus) {
        long perNode = amount("SLURM_MEM_PER_NODE");
        long perGpu = amount("SLURM_MEM_PER_GPU") * gpus;
        return (perNode > 0 ? perNode : perGpu > 0 ? perGpu : amount("SLURM_MEM_PER_CPU") * cpus) << 20;
    }

    private long amount(String variable) {
        return Math.max(0, BatchVariables.number(text(variable)));
    }

    private String withGroupSuffix(String variable) {
        return group < 0 ? variable : variable + "_HET_GROUP_" + group;
    }
}
