package taskfarm.process;

import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.os.ProcFiles;

/** The GPUs that the farm may hand out, and the variable by which a job is given its own. */
record Gpus(List<String> devices, String variable) {
    private static final String CUDA = "CUDA_VISIBLE_DEVICES";
    private static final String ROCR = "ROCR_VISIBLE_DEVICES";
    private static final String HIP = "HIP_VISIBLE_DEVICES";
    private static final List<String> BATCH_JOB_IDS = List.of("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "SGE_TASK_ID");

    static Gpus granted(String root, Map<String, String> environment, int counted) {
        boolean amd = new File(root + "/dev/kfd").exists() && !new File(root + "/dev/nvidiactl").exists();
        // SLURM may set all of them. HIP's indexes count within ROCR's list, so where both are set HIP's is the grant.
        for (String variable : amd ? List.of(HIP, ROCR, CUDA) : List.of(CUDA, HIP, ROCR)) {
            String list = environment.get(variable);
            if (list != null) {
                return new Gpus(listed(list), variable);
            }
        }
        String variable = amd ? ROCR : CUDA;
        String fromSlurm = environment.getOrDefault("SLURM_STEP_GPUS", environment.get("SLURM_JOB_GPUS"));
        if (fromSlurm != null) {
            return new Gpus(listed(fromSlurm), variable);
        }
        for (String id : BATCH_JOB_IDS) {
            if (environment.containsKey(id)) {
                return new Gpus(indexes(counted), variable);
            }
        }
        return new Gpus(
                indexes(
                        amd
                                ? countAmd(root)
                                : ProcFiles.numbered(root + "/dev", "nvidia").size()),
                variable);
    }

    /** As CUDA reads it: the list ends at the first entry that names no device, such as -1 or NoDevFiles. */
    private static List<String> listed(String list) {
        Set<String> devices = new LinkedHashSet<>();
        for (String device : ProcFiles.words(list, ", ")) {
            if (!Character.isDigit(device.charAt(0)) && !device.startsWith("GPU-") && !device.startsWith("MIG-")) {
                break;
            }
            devices.add(device);
        }
        return List.copyOf(devices);
    }

    /** The driver lists CPUs as nodes too; they have no SIMD units. */
    private static int countAmd(String root) {
        String nodes = root + "/sys/class/kfd/kfd/topology/nodes/";
        int count = 0;
        for (int node : ProcFiles.numbered(nodes, "")) {
            count += ProcFiles.number(ProcFiles.read(nodes + node + "/properties"), "simd_count", 10) > 0 ? 1 : 0;
        }
        return count;
    }

    /** The runtimes count the devices that they can see from 0, whatever the numbers of their files. */
    private static List<String> indexes(int count) {
        List<String> indexes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            indexes.add(Integer.toString(i));
        }
        return List.copyOf(indexes);
    }
}
