package taskfarm.batch;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.os.Installation;

/**
 * What makes a plain {@code mpirun} or {@code srun} start a job's ranks where the farm has put them. Each MPI is told to
 * ignore the batch system, to read the attempt's own hostfile, and to reach other hosts through {@code libexec/rank-shell}.
 * All text is raw.
 */
public final class MpiEnvironment {
    private static final List<String> OF_BATCH_JOB =
            List.of("SLURM_", "SLURMD_", "PBS_", "SGE_", "PE_", "JOB_ID", "LSB_", "LSF_");

    /** With these a launcher would start more ranks than the job has, or elsewhere. */
    private static final List<String> OF_WHOLE_ALLOCATION = List.of(
            "SLURM_NNODES",
            "SLURM_JOB_NUM_NODES",
            "SLURM_TASKS_PER_NODE",
            "OMPI_MCA_rmaps_base_oversubscribe",
            "HYDRA_BOOTSTRAP",
            "HYDRA_LAUNCHER",
            "I_MPI_HYDRA_BOOTSTRAP",
            "I_MPI_PERHOST");

    private final Map<String, String> launch;
    private final Map<String, String> agent;
    private @Nullable Boolean slurmBinds;

    /**
     * @param launch the environment of the run's launch
     * @param agent that of the agent on the job's first host, which may belong to another allocation
     */
    public MpiEnvironment(Map<String, String> launch, Map<String, String> agent) {
        this.launch = launch;
        this.agent = agent;
    }

    /** The id of the batch job that the agent runs in; empty outside any. */
    public String allocation() {
        return idIn(agent);
    }

    /** The files that the attempt needs in its folder, by their names. */
    public static Map<String, String> files(Attempt attempt, String gpuVariable) {
        StringBuilder hosts = new StringBuilder();
        StringBuilder slots = new StringBuilder();
        StringBuilder places = new StringBuilder();
        for (Attempt.Part part : attempt.parts()) {
            String name = part.host().substring(part.host().indexOf('@') + 1);
            hosts.append((name + "\n").repeat(part.ranks()));
            slots.append(name + " slots=" + part.ranks() + "\n");
            places.append(part.host() + " " + (part.cpus().isEmpty() ? "-" : joined(part.cpus()))
                    + (part.gpus().isEmpty() ? "" : " " + gpuVariable + "=" + joined(part.gpus())) + "\n");
        }
        return Map.of(
                "hosts",
                hosts.toString(),
                "slots",
                slots.toString(),
                "places",
                places.toString(),
                "host-variables",
                JobEnvironment.HOST_VARIABLES + "\n");
    }

    /** The environment of an MPI job, made from that of any other job on this host. */
    public Map<String, String> of(Map<String, String> usual, Attempt attempt, String folder) {
        Map<String, String> environment = new LinkedHashMap<>(usual);
        if (!idIn(launch).equals(idIn(agent))) {
            environment.keySet().removeIf(name -> startsWithAny(name, OF_BATCH_JOB));
            JobEnvironment.withoutRank(agent).forEach((name, value) -> {
                if (startsWithAny(name, OF_BATCH_JOB)) {
                    environment.put(name, value);
                }
            });
        }
        environment
                .keySet()
                .removeIf(
                        name -> startsWithAny(name, OF_WHOLE_ALLOCATION) || startsWithAny(name, SlurmSteps.TASK_SHAPE));
        String shell = Installation.home() + "/libexec/rank-shell";
        String ranks = Integer.toString(attempt.allCores() / attempt.cores());
        environment.put("SCHEDULER_RANKS", ranks);
        environment.put("SCHEDULER_HOSTFILE", folder + "/hosts");
        environment.put("SCHEDULER_RANK_LAUNCHER", launcher(environment));
        forOpenMpi(environment, folder + "/slots", shell);
        forHydra(environment, attempt, folder + "/hosts", shell);
        if (BatchVariables.system(agent) == BatchVariables.SLURM) {
            forSrun(environment, attempt, folder + "/hosts", ranks, shell);
        } else if (BatchVariables.system(agent) == BatchVariables.PBS) {
            environment.put("SCHEDULER_PBS_NODEFILE", BatchVariables.text(environment, "PBS_NODEFILE"));
            environment.put("PBS_NODEFILE", folder + "/hosts");
        }
        return environment;
    }

    /** The program with which the batch system, if any, starts a process on another of its hosts. */
    private String launcher(Map<String, String> environment) {
        return switch (BatchVariables.system(agent)) {
            case BatchVariables.SLURM -> "srun";
            case BatchVariables.PBS ->
                PbsAllocation.withPbsOnPath(environment).find(PbsAllocation.isTorque(agent) ? "pbsdsh" : "pbs_tmrsh");
            case BatchVariables.GRID_ENGINE ->
                GridEngineAllocation.tools(environment).find("qrsh");
            case BatchVariables.LSF -> "blaunch";
            default -> "ssh";
        };
    }

    private static void forOpenMpi(Map<String, String> environment, String slots, String shell) {
        environment.put("OMPI_MCA_ras", "^slurm,tm,gridengine,lsf");
        environment.put("OMPI_MCA_plm", "rsh");
        environment.put("OMPI_MCA_plm_rsh_agent", shell);
        environment.put("OMPI_MCA_plm_rsh_no_tree_spawn", "1");
        environment.put("OMPI_MCA_plm_rsh_disable_qrsh", "1");
        environment.put("OMPI_MCA_orte_default_hostfile", slots);
        // A daemon that detaches itself would end the step or task that it was started as.
        environment.put("OMPI_MCA_orte_leave_session_attached", "1");
        // Open MPI 5
        environment.put("PRTE_MCA_ras", "^slurm,pbs,gridengine,lsf");
        environment.put("PRTE_MCA_plm", "ssh");
        environment.put("PRTE_MCA_plm_ssh_agent", shell);
        environment.put("PRTE_MCA_plm_ssh_no_tree_spawn", "1");
        environment.put("PRTE_MCA_plm_ssh_disable_qrsh", "1");
        environment.put("PRTE_MCA_prte_default_hostfile", slots);
        environment.put("PRTE_MCA_prte_leave_session_attached", "1");
        environment.remove("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
    }

    /** MPICH and Intel MPI. They would give every rank the first host's variables, its GPUs among them. */
    private static void forHydra(Map<String, String> environment, Attempt attempt, String hosts, String shell) {
        environment.put("HYDRA_RMK", "user");
        environment.put("HYDRA_HOST_FILE", hosts);
        environment.put("HYDRA_LAUNCHER", "rsh");
        environment.put("HYDRA_LAUNCHER_EXEC", shell);
        environment.put("HYDRA_ENV", "none");
        environment.put("I_MPI_HYDRA_HOST_FILE", hosts);
        environment.put("I_MPI_HYDRA_BOOTSTRAP", "rsh");
        environment.put("I_MPI_HYDRA_BOOTSTRAP_EXEC", shell);
        if (!attempt.gpus().isEmpty()) {
            environment.putIfAbsent("I_MPI_GTOOL", shell + " --rank:all");
        }
    }

    /** The step overlaps those of the agents and of other jobs, since the farm has already divided the CPUs among them. */
    private void forSrun(Map<String, String> environment, Attempt attempt, String hosts, String ranks, String shell) {
        environment.put("SLURM_HOSTFILE", hosts);
        environment.put("SLURM_DISTRIBUTION", "arbitrary");
        environment.put("SLURM_NTASKS", ranks);
        environment.put("SLURM_NPROCS", ranks);
        environment.put("SLURM_OVERLAP", "1");
        if (slurmBinds()) {
            environment.put("SLURM_CPU_BIND", "none");
        }
        environment.put("SLURM_MEM_PER_NODE", "0");
        environment.putIfAbsent("SLURM_KILL_BAD_EXIT", "1");
        if (attempt.gpus().isEmpty()) {
            environment.put("SLURM_GRES", "none");
        }
        // The user's own prolog stays, unless that would leave the ranks without their GPUs and CPUs.
        if (!attempt.gpus().isEmpty() || !attempt.cpus().isEmpty() || !environment.containsKey("SLURM_TASK_PROLOG")) {
            environment.put("SLURM_TASK_PROLOG", shell);
        }
    }

    /** Where SLURM can't bind tasks, srun complains of any word about binding. */
    private synchronized boolean slurmBinds() {
        if (slurmBinds == null) {
            String settings = SlurmAllocation.tools(agent)
                    .query("scontrol", "show", "config")
                    .stdout();
            slurmBinds = !Pattern.compile("(?m)^TaskPlugin +=(?!.*(affinity|cgroup))")
                    .matcher(settings)
                    .find();
        }
        return slurmBinds;
    }

    private static String idIn(Map<String, String> environment) {
        return BatchVariables.text(
                environment,
                switch (BatchVariables.system(environment)) {
                    case BatchVariables.SLURM -> "SLURM_JOB_ID";
                    case BatchVariables.PBS -> "PBS_JOBID";
                    case BatchVariables.GRID_ENGINE -> "JOB_ID";
                    case BatchVariables.LSF -> "LSB_JOBID";
                    default -> "";
                });
    }

    private static boolean startsWithAny(String name, List<String> prefixes) {
        return prefixes.stream().anyMatch(name::startsWith);
    }

    private static String joined(List<?> items) {
        return items.stream().distinct().map(Object::toString).collect(Collectors.joining(","));
    }
}
