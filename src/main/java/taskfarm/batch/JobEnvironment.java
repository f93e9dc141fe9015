package taskfarm.batch;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The environment that jobs get on a host. All text is raw. */
public final class JobEnvironment {
    static final String HOST_VARIABLES =
            "HOSTNAME HOST HOSTTYPE MACHTYPE TMPDIR TMP XDG_RUNTIME_DIR KRB5CCNAME SSH_AUTH_SOCK"
                    + " CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL"
                    + " ZE_AFFINITY_MASK SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_JOB_GPUS"
                    + " SLURM_TOPOLOGY_ADDR SLURM_TOPOLOGY_ADDR_PATTERN SLURM_TMPDIR"
                    + " PBS_NODENUM PBS_VNODENUM PBS_TASKNUM PBS_MOMPORT NCPUS SGE_BINDING LSB_BIND_CPU_LIST";

    /**
     * Prefixes of an MPI rank's variables. An MPI program that sees them takes itself for a rank of whatever started
     * the farm.
     */
    private static final String RANK_PREFIXES =
            "SLURM_STEP SLURM_SRUN_ SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_GTIDS SLURM_TASK_PID"
                    + " SLURM_LAUNCH_NODE_IPADDR SLURM_CPU_BIND SLURM_MEM_BIND SLURM_PTY_ SLURM_PMI"
                    + " PMI_ PMIX_ MPI_LOCALRANKID MPI_LOCALNRANKS HYDI_ OMPI_COMM_WORLD_ OMPI_UNIVERSE_SIZE"
                    + " OMPI_APP_CTX_NUM_PROCS OMPI_NUM_APP_CTX OMPI_FIRST_RANKS OMPI_ARGV OMPI_COMMAND"
                    + " OMPI_FILE_LOCATION OMPI_MCA_initial_wdir OMPI_MCA_ess OMPI_MCA_orte_ OMPI_MCA_pmix";

    /** Set by a batch script that has put the submission's OMP_NUM_THREADS, or none, in place of PBS's. */
    static final String THREADS_RESTORED = "SCHEDULER_THREADS_RESTORED";

    private JobEnvironment() {}

    /**
     * The launch environment, with this host's own values and without anything of a rank. On the host of the launch,
     * outside any allocation or {@code mpirun}, it is the launch environment itself.
     *
     * @param sameProcess whether the agent runs in the process that was launched
     */
    public static Map<String, String> of(
            Map<String, String> launchEnvironment, Map<String, String> agentEnvironment, boolean sameProcess) {
        boolean inAllocation = BatchVariables.system(launchEnvironment) != BatchVariables.NONE;
        boolean ranked = inAllocation || underMpirun(launchEnvironment);
        if (sameProcess && !ranked) {
            return launchEnvironment;
        }
        Map<String, String> environment = new LinkedHashMap<>(launchEnvironment);
        if (inAllocation) {
            keepMpiOnThisHost(environment);
            undoPbsThreads(environment);
        }
        if (!sameProcess) {
            takeFromHost(environment, agentEnvironment);
        }
        return ranked ? withoutRank(environment) : environment;
    }

    static Map<String, String> withoutRank(Map<String, String> environment) {
        Map<String, String> kept = new LinkedHashMap<>(environment);
        List<String> prefixes = List.of(RANK_PREFIXES.split(" ", -1));
        for (String name : environment.keySet()) {
            for (String prefix : prefixes) {
                if (name.startsWith(prefix) && !name.startsWith("PMIX_MCA_")) {
                    kept.remove(name);
                }
            }
        }
        return kept;
    }

    private static boolean underMpirun(Map<String, String> environment) {
        return environment.containsKey("OMPI_COMM_WORLD_RANK")
                || environment.containsKey("PMI_RANK")
                || environment.containsKey("PMIX_RANK");
    }

    private static void takeFromHost(Map<String, String> environment, Map<String, String> agentEnvironment) {
        for (String name : HOST_VARIABLES.split(" ", -1)) {
            String value = agentEnvironment.get(name);
            if (value == null) {
                environment.remove(name);
            } else {
                environment.put(name, value);
            }
        }
    }

    /**
     * By default a job's {@code mpirun} reads the allocation and starts its ranks on the first node. These variables
     * hide the batch system from it, so that it stays on this host, and allow oversubscription, as the farm has already
     * counted the slots. The user's settings win.
     */
    private static void keepMpiOnThisHost(Map<String, String> environment) {
        environment.putIfAbsent("OMPI_MCA_ras", "^slurm,tm,gridengine,lsf");
        environment.putIfAbsent("OMPI_MCA_plm", "^slurm,tm,lsf");
        environment.putIfAbsent("OMPI_MCA_rmaps_base_oversubscribe", "1");
        // Open MPI 5
        environment.putIfAbsent("PRTE_MCA_ras", "^slurm,pbs,gridengine,lsf");
        environment.putIfAbsent("PRTE_MCA_plm", "^slurm,tm,lsf");
        environment.putIfAbsent("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
        // MPICH and Intel MPI. From 23.11 SLURM itself sets these to "slurm", with arguments for srun.
        environment.putIfAbsent("HYDRA_RMK", "user");
        forkLocally(environment, "HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS");
        forkLocally(environment, "I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS");
        if ("fork".equals(environment.get("I_MPI_HYDRA_BOOTSTRAP"))) {
            // Intel MPI still takes its hosts from the allocation. On any host, this file is a list of just that host.
            environment.putIfAbsent("I_MPI_HYDRA_HOST_FILE", "/proc/sys/kernel/hostname");
        }
    }

    private static void forkLocally(Map<String, String> environment, String launcher, String arguments) {
        if (environment.getOrDefault(launcher, "slurm").equals("slurm")) {
            environment.put(launcher, "fork");
            environment.remove(arguments);
        }
    }

    /** OpenPBS sets OMP_NUM_THREADS to a whole chunk's CPUs, which every job on the host would then take. */
    private static void undoPbsThreads(Map<String, String> environment) {
        boolean restored = environment.remove(THREADS_RESTORED) != null;
        String cpus = environment.get("NCPUS");
        String threads = environment.get("OMP_NUM_THREADS");
        if (cpus != null
                && BatchVariables.system(environment) == BatchVariables.PBS
                && (restored ? threads == null : cpus.equals(threads))) {
            environment.put("OMP_NUM_THREADS", "1");
        }
    }
}
