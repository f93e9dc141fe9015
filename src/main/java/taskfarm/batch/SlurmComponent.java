package taskfarm.batch;

import static taskfarm.batch.BatchVariables.unreadable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One component of a heterogeneous SLURM job, which has its own id, nodes and variables; or all of a plain job.
 *
 * @param group its number for {@code srun --het-group}; negative for a plain job
 */
record SlurmComponent(Map<String, String> environment, int group) {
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
        if (Tasks.inNumberedStep(environment)) {
            for (SlurmComponent component : components) {
                if (component.holdsStep()) {
                    return List.of(component);
                }
            }
        }
        return components;
    }

    /**
     * No variable names a step's component, and the plain ones can't stand for it: they hold the first component's id,
     * the step's nodes and the CPU counts of the step's component.
     */
    private boolean holdsStep() {
        List<String> nodes = SlurmLists.hosts(BatchVariables.text(environment, "SLURM_JOB_NODELIST"));
        return text("SLURM_JOB_CPUS_PER_NODE").equals(BatchVariables.text(environment, "SLURM_JOB_CPUS_PER_NODE"))
                && SlurmLists.hosts(text("SLURM_JOB_NODELIST")).containsAll(nodes);
    }

    String text(String variable) {
        return BatchVariables.text(environment, own(variable));
    }

    int coresPerTask() {
        return Math.max(1, BatchVariables.count(environment, own("SLURM_CPUS_PER_TASK"), 1));
    }

    List<Grant> grants() {
        List<String> hosts = SlurmLists.hosts(text("SLURM_JOB_NODELIST"));
        if (hosts.isEmpty()) {
            throw unreadable(environment, own("SLURM_JOB_NODELIST"), "a list of nodes such as n[1-4]");
        }
        List<Integer> cpus = SlurmLists.counts(text("SLURM_JOB_CPUS_PER_NODE"));
        if (cpus.size() != hosts.size()) {
            throw unreadable(environment, own("SLURM_JOB_CPUS_PER_NODE"), "a count for each node of the job");
        }
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < hosts.size(); i++) {
            grants.add(new Grant(hosts.get(i), cpus.get(i)));
        }
        return grants;
    }

    private String own(String variable) {
        return group < 0 ? variable : variable + "_HET_GROUP_" + group;
    }
}
