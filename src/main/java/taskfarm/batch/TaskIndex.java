package taskfarm.batch;

import java.util.Map;
import java.util.OptionalInt;

/** Tells whether {@code srun} or {@code mpirun} started this process once for each task, in an allocation or not. */
public final class TaskIndex {
    private TaskIndex() {}

    /** This process's index from 0, where there are several copies. */
    public static OptionalInt indexOfMany(Map<String, String> environment) {
        // mpirun comes first: in an allocation its processes also see the step that carries its daemons.
        if (environment.containsKey("OMPI_COMM_WORLD_SIZE")) {
            return index(environment, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
        }
        if (environment.containsKey("SLURM_PTY_PORT")) {
            return OptionalInt.empty(); // "srun -n4 --pty bash" has one shell that anyone can type in
        }
        if (environment.containsKey("PMI_SIZE")) {
            return index(environment, "PMI_RANK", "PMI_SIZE");
        }
        return inNumberedStep(environment)
                ? index(environment, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")
                : OptionalInt.empty();
    }

    /** SLURM's batch, external and interactive steps have no id, or one just under 2^32. */
    static boolean inNumberedStep(Map<String, String> environment) {
        return BatchVariables.number(BatchVariables.text(environment, "SLURM_STEP_ID")) >= 0;
    }

    private static OptionalInt index(Map<String, String> environment, String index, String size) {
        return BatchVariables.count(environment, size, 1) > 1
                ? OptionalInt.of(BatchVariables.count(environment, index, 0))
                : OptionalInt.empty();
    }
}
