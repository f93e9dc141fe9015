package taskfarm.batch;

import static taskfarm.batch.BatchVariables.has;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The {@code srun} steps that put one agent on each node, with all that the job holds there.
 *
 * <p>A node that fails to launch its task aborts the whole step, so each node gets its own. Many steps strain the
 * controller, so nodes of a large allocation share them, and are started one by one only where that fails.
 */
record SlurmSteps(SlurmComponent component, List<String> command) {
    static final int MAX_STEPS = 32;

    /** Prefixes of what srun reads as options. They are meant for the user's own tasks, or the step that we are in. */
    private static final List<String> TASK_SHAPE = List.of(
            ("SLURM_ARBITRARY_NODELIST SLURM_CPUS_PER_ SLURM_CPU_BIND SLURM_DISTRIBUTION SLURM_DIST_ SLURM_EXACT"
                            + " SLURM_EXCLUSIVE SLURM_GPUS SLURM_GPU_BIND SLURM_GRES SLURM_HINT SLURM_HOSTFILE"
                            + " SLURM_LABELIO SLURM_MEM_ SLURM_NPROCS SLURM_NTASKS SLURM_OOM_KILL_STEP SLURM_PTY_"
                            + " SLURM_STDERRMODE SLURM_STDINMODE SLURM_STDOUTMODE SLURM_STEP SLURM_THREADS_PER_CORE"
                            + " SLURM_TRES_ SRUN_CPUS_PER_TASK SRUN_ERROR SRUN_INPUT SRUN_OUTPUT"
                            + " SLURM_BCAST SLURM_EXTERNAL_LAUNCHER SLURM_RESV_PORTS SLURM_SRUN_MULTI SLURM_TIMELIMIT")
                    .split(" ", -1));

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

    static Tools tools(Map<String, String> environment) {
        return new Tools(environment).without(TASK_SHAPE);
    }

    List<Launcher> launchers(List<Grant> hosts, int maxSteps) {
        Map<String, Integer> gpus = mayHaveGpus() ? gpusByNode() : Map.of();
        int whereUnknown = Math.max(0, BatchVariables.number(component.text("SLURM_GPUS_ON_NODE")));
        Map<Integer, List<String>> alike = new TreeMap<>();
        for (Grant grant : hosts) {
            alike.computeIfAbsent(gpus.getOrDefault(grant.host(), whereUnknown), count -> new ArrayList<>())
                    .add(grant.host());
        }
        int size = (hosts.size() + maxSteps - 1) / maxSteps;
        List<Launcher> launchers = new ArrayList<>();
        alike.forEach((count, nodes) -> launchers.addAll(steps(nodes, size, count)));
        return launchers;
    }

    private List<Launcher> steps(List<String> nodes, int size, int gpus) {
        List<Launcher> steps = new ArrayList<>();
        for (int from = 0; from < nodes.size(); from += size) {
            List<String> part = List.copyOf(nodes.subList(from, Math.min(nodes.size(), from + size)));
            steps.add(new Launcher(
                    part,
                    words(part, gpus),
                    said -> part.size() > 1 && neverLaunched(said) ? steps(part, 1, gpus) : List.of()));
        }
        return steps;
    }

    private static boolean neverLaunched(String said) {
        return said.contains("Application launch failed") || said.contains("Unable to create step");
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
        }
        words.addAll(memoryGrant());
        // To srun a lone ":" begins another component of the step.
        return Launcher.concat(
                words,
                command.contains(":") ? List.of("/bin/bash", "-c", "exec " + ShellWords.asciiJoin(command)) : command);
    }

    /** A step with {@code --mem=0} has all the job's memory, but is not told how much that is. */
    private List<String> memoryGrant() {
        for (String name : List.of("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU")) {
            if (!component.text(name).isEmpty()) {
                return List.of("/usr/bin/env", name + "=" + component.text(name));
            }
        }
        return List.of();
    }

    /** An {@code salloc} shell isn't always told, and a batch script only about its own component. */
    private boolean mayHaveGpus() {
        Map<String, String> environment = component.environment();
        return component.group() >= 0 || has(environment, "SLURM_GPUS_ON_NODE") || !has(environment, "SLURMD_NODENAME");
    }

    /** From lines such as {@code Nodes=n[3-4] CPU_IDs=0-3 Mem=0 GRES=gpu:a100:2(IDX:0-1)}. No variable tells. */
    private Map<String, Integer> gpusByNode() {
        String detail = tools(component.environment())
                .ask("scontrol", "--details", "show", "job", component.text("SLURM_JOB_ID"))
                .stdout();
        Pattern gpu = Pattern.compile("[=,]gpu(?::[^:(,]+)?:(\\d{1,6})\\(");
        Map<String, Integer> gpus = new HashMap<>();
        Matcher line = Pattern.compile("(?m)^\\s+Nodes=(\\S+) CPU_IDs=.*").matcher(ownRecord(detail));
        while (line.find()) {
            int count = gpu.matcher(line.group())
                    .results()
                    .mapToInt(found -> Integer.parseInt(found.group(1)))
                    .sum();
            SlurmLists.hosts(line.group(1)).forEach(node -> gpus.put(node, count));
        }
        return gpus;
    }

    /** The id also stands for the rest of its job array or heterogeneous job. */
    private String ownRecord(String detail) {
        for (String job : detail.split("(?m)^(?=JobId=)", -1)) {
            if (job.startsWith("JobId=" + component.text("SLURM_JOB_ID") + " ")) {
                return job;
            }
        }
        return "";
    }
}
