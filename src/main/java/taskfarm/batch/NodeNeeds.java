package taskfarm.batch;

import java.util.List;
import taskfarm.job.Job;

/** The most cores, bytes of memory and GPUs that any one job of a list needs. */
public record NodeNeeds(int cores, long memory, int gpus) {
    public static final NodeNeeds NONE = new NodeNeeds(0, 0, 0);

    public static NodeNeeds of(List<Job> jobs) {
        int cores = 0;
        long memory = 0;
        int gpus = 0;
        for (Job job : jobs) {
            cores = Math.max(cores, job.needs().cores());
            memory = Math.max(memory, job.needs().memory());
            gpus = Math.max(gpus, job.needs().gpus());
        }
        return new NodeNeeds(cores, memory, gpus);
    }

    /** Memory that the batch system doesn't tell is taken to be enough. */
    boolean fit(NodeKind node) {
        return cores <= node.cpus() && (node.memory() == 0 || memory <= node.memory()) && gpus <= node.gpus();
    }

    NodeNeeds withoutGpus() {
        return new NodeNeeds(cores, memory, 0);
    }
}
