package taskfarm.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The {@code srun} steps that put one agent on each node, with all that the job holds there.
 *
 * <p>A node that fails to launch its task aborts the whole step, so each node gets its own. Many steps strain the
 * controller, so nodes of a large allocation share them, and are started one by one only where that fails.
 */
record SlurmSteps(SlurmComponent component, List<String> command) {
    static final int MAX_STEPS = 32;

    /** Prefixes of what srun reads as options. They are meant for the user's own tasks, or the step that we are in. */
    static final List<String> TASK_SHAPE = List.of(
            ("SLURM_ARBITRARY_NODELIST SLURM_CPUS_PER_ SLURM_CPU_BIND SLURM_DISTRIBUTION SLURM_DIST_ SLURM_EXACT"
                            + " SLURM_EXCLUSIVE SLURM_GPUS SLURM_GPU_BIND SLURM_GRES SLURM_HINT SLURM_HOSTFILE"
                            + " SLURM_LABELIO SLURM_MEM_ SLURM_NPROCS SLURM_NTASKS SLURM_PTY_"
                            + " SLURM_STDERRMODE SLURM_STDINMODE SLURM_STDOUTMODE SLURM_STEP SLURM_THREADS_PER_CORE"
                            + " SLURM_TRES_ SRUN_CPUS_PER_TASK SRUN_ERROR SRUN_INPUT SRUN_OUTPUT"
                            + " SLURM_BCAST SLURM_EXTERNAL_LAUNCHER SLURM_RESV_PORTS SLURM_SRUN_MULTI SLURM_TIMELIMIT")
                    .split(" ", -1));

    /** The first node's devices. SLURM leaves these as they are in a step that has no GPUs. */
    private static final List<String> DEVICES = List.of(
            "CUDA_VISIBLE_DEVICES",
            "ROCR_VISIBLE_DEVICES",
            "HIP_VISIBLE_DEVICES",
            "GPU_DEVICE_ORDINAL",
            "ZE_AFFINITY_MASK",
            "SLURM_JOB_GPUS");

    private static final List<String> SRUN = List.of(
            "srun",
            "--job-name=scheduler-agent",
            "--ntasks-per-node=1",
            "--overlap",
            "--mem=0",
            "--cpu-bind=none",
            "--mpi=none",
            "--no-kill",
            "--kill-on-bad-exit=0",
            "--wait=0",
            "--input=none",
            "--export=ALL");

    static BatchTools tools(Map<String, String> environment) {
        // Where SLURM manages no GPUs, a list of devices is the user's own, and meant for every node.
        boolean devicesAreSlurms = BatchVariables.has(environment, "SLURM_GPUS_ON_NODE");
        return SlurmAllocation.tools(environment)
                .without(TASK_SHAPE)
                .without(devicesAreSlurms ? DEVICES : List.of())
                .with(SlurmAllocation.OOM_KILL_STEP, "0"); // As an option, it would be refused before 24.11.
    }

    List<AgentLauncher> launchers(List<Grant> hosts, int maxSteps) {
        Map<Integer, List<String>> alike = new TreeMap<>();
        for (Grant grant : hosts) {
            alike.computeIfAbsent(grant.gpus(), count -> new ArrayList<>()).add(grant.host());
        }
        int size = (hosts.size() + maxSteps - 1) / maxSteps;
        List<AgentLauncher> launchers = new ArrayList<>();
        alike.forEach((count, nodes) -> launchers.addAll(steps(nodes, size, count)));
        return launchers;
    }

    private List<AgentLauncher> steps(List<String> nodes, int size, int gpus) {
        List<AgentLauncher> steps = new ArrayList<>();
        for (int from = 0; from < nodes.size(); from += size) {
            List<String> part = List.copyOf(nodes.subList(from, Math.min(nodes.size(), from + size)));
            steps.add(new AgentLauncher(
                    part,
                    words(part, gpus),
                    output -> part.size() > 1 && neverLaunched(output) ? steps(part, 1, gpus) : List.of()));
        }
        return steps;
    }

    private static boolean neverLaunched(String output) {
        return output.contains("Application launch failed") || output.contains("Unable to create step");
    }

    private List<String> words(List<String> nodes, int gpus) {
        List<String> words = new ArrayList<>(SRUN);
        words.addAll(List.of("--nodes=" + nodes.size(), "--ntasks=" + nodes.size()));
        words.add("--nodelist=" + String.join(",", nodes));
        if (component.group() >= 0) {
            words.add("--het-group=" + component.group());
        }
        if (gpus > 0) {
            // As a total: a count for each node, as in --gres, is refused where the job's nodes hold different counts.
            words.add("--gpus=" + gpus * nodes.size());
            words.addAll(excludingUnlike(gpus));
        }
        // To srun a lone ":" begins another component of the step.
        return AgentLauncher.concat(
                words,
                command.contains(":") ? List.of("/bin/bash", "-c", "exec " + ShellWords.asciiJoin(command)) : command);
    }

    /** SLURM tests a step's GPUs against every node of the job that isn't excluded, not just against those named. */
    private List<String> excludingUnlike(int gpus) {
        List<String> unlike = new ArrayList<>();
        for (SlurmJob.NodeResources resources : component.nodeResources()) {
            if (resources.gpus() != gpus) {
                unlike.add(resources.nodes());
            }
        }
        return unlike.isEmpty() ? List.of() : List.of("--exclude=" + String.join(",", unlike));
    }
}
