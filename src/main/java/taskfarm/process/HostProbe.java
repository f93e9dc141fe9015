package taskfarm.process;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import taskfarm.job.Host;
import taskfarm.os.ProcFiles;
import taskfarm.os.ThisProcess;

/** Finds what this host has granted to the farm, which may be less than it has installed. Needs no JNA. */
public final class HostProbe {
    /** The first processor's entry; the kernel takes milliseconds to write those of a large host. */
    private static final int CPUINFO_BYTES = 4096;

    private final String root;
    private final Map<String, String> environment;
    private final int grantedGpus;

    private HostProbe(String root, Map<String, String> environment, int grantedGpus) {
        this.grantedGpus = grantedGpus;
        this.root = root;
        this.environment = environment;
    }

    public static Host probe(Map<String, String> environment) {
        return probe(environment, 0);
    }

    /** {@code grantedGpus} is the batch system's count of GPUs, which is used if the environment names no devices. */
    public static Host probe(Map<String, String> environment, int grantedGpus) {
        return probe("", environment, grantedGpus);
    }

    /** Reads {@code /proc}, {@code /sys} and {@code /dev} under {@code root}, so that tests can supply their own. */
    static Host probe(String root, Map<String, String> environment, int grantedGpus) {
        return new HostProbe(root, environment, grantedGpus).host();
    }

    private Host host() {
        ControlGroups groups = new ControlGroups(root);
        List<Integer> allowed = allowedCpus();
        int cpus = (int) ControlGroups.smaller(allowed.size(), groups.cpus());
        Gpus gpus = Gpus.granted(root, environment, grantedGpus);
        String cpuinfo = ProcFiles.read(root + "/proc/cpuinfo", CPUINFO_BYTES);
        String node = environment.getOrDefault("SLURMD_NODENAME", "");
        return new Host(
                node.isEmpty() ? read("/proc/sys/kernel/hostname") : node,
                cpus,
                numaNodes(allowed),
                siblings(allowed),
                memory(groups, cpus),
                0,
                gpus.devices(),
                gpus.variable(),
                ThisProcess.architecture(),
                model(cpuinfo),
                flags(cpuinfo),
                mhz(cpuinfo, allowed.get(0)),
                null);
    }

    /** The affinity mask, which may name CPUs that could be plugged in but are not. */
    private List<Integer> allowedCpus() {
        List<Integer> cpus = ProcFiles.numbers(ProcFiles.value(read("/proc/self/status"), "Cpus_allowed_list"));
        List<Integer> online = ProcFiles.numbers(read("/sys/devices/system/cpu/online"));
        if (!online.isEmpty()) {
            cpus.retainAll(new HashSet<>(online));
        }
        return cpus.isEmpty() ? ProcFiles.numbers("0-" + (Runtime.getRuntime().availableProcessors() - 1)) : cpus;
    }

    private List<List<Integer>> numaNodes(List<Integer> allowed) {
        List<List<Integer>> nodes = new ArrayList<>();
        Set<Integer> granted = new HashSet<>(allowed);
        for (int node : ProcFiles.numbered(root + "/sys/devices/system/node", "node")) {
            List<Integer> cpus = ProcFiles.numbers(read("/sys/devices/system/node/node" + node + "/cpulist"));
            cpus.retainAll(granted);
            if (!cpus.isEmpty()) {
                nodes.add(List.copyOf(cpus));
            }
        }
        return nodes.isEmpty() ? List.of(List.copyOf(allowed)) : List.copyOf(nodes);
    }

    /** The allowed CPUs of each core that has several. It takes one file for each core, and none without SMT. */
    private List<List<Integer>> siblings(List<Integer> allowed) {
        if (read("/sys/devices/system/cpu/smt/active").equals("0")) {
            return List.of();
        }
        List<List<Integer>> cores = new ArrayList<>();
        Set<Integer> unseen = new HashSet<>(allowed);
        for (int cpu : allowed) {
            if (unseen.contains(cpu)) {
                List<Integer> core =
                        ProcFiles.numbers(read("/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list"));
                core.retainAll(unseen);
                for (int thread : core) {
                    unseen.remove(thread);
                }
                if (core.size() > 1) {
                    cores.add(List.copyOf(core));
                }
            }
        }
        return List.copyOf(cores);
    }

    private long memory(ControlGroups groups, int cpus) {
        long installed = ProcFiles.number(read("/proc/meminfo"), "MemTotal", 10) << 10;
        long slurmCpus = variable("SLURM_CPUS_ON_NODE") > 0 ? variable("SLURM_CPUS_ON_NODE") : cpus;
        long megabytes = variable("SLURM_MEM_PER_NODE") > 0
                ? variable("SLURM_MEM_PER_NODE")
                : variable("SLURM_MEM_PER_CPU") * slurmCpus;
        // The shell of salloc has the allocation's variables, but runs on a host outside it.
        long granted = environment.containsKey("SLURMD_NODENAME") ? megabytes << 20 : 0;
        return ControlGroups.smaller(ControlGroups.smaller(installed, groups.memory()), granted);
    }

    /** The highest clock where the kernel knows it, since the present one drops on an idle host. */
    private int mhz(String cpuinfo, int cpu) {
        long khz = ProcFiles.leadingNumber(read("/sys/devices/system/cpu/cpu" + cpu + "/cpufreq/cpuinfo_max_freq"), 10);
        if (khz > 0) {
            return (int) (khz / 1000);
        }
        String present = ProcFiles.value(cpuinfo, "cpu MHz");
        long thousandths = ProcFiles.leadingNumber(present.substring(present.indexOf('.') + 1), 10);
        return (int) ProcFiles.leadingNumber(present, 10) + (present.contains(".") && thousandths >= 500 ? 1 : 0);
    }

    private static String model(String cpuinfo) {
        String name = ProcFiles.value(cpuinfo, "model name");
        String part = ProcFiles.value(cpuinfo, "CPU part");
        return name.isEmpty() && !part.isEmpty()
                ? "implementer " + ProcFiles.value(cpuinfo, "CPU implementer") + " part " + part
                : name;
    }

    private static Set<String> flags(String cpuinfo) {
        String flags = ProcFiles.value(cpuinfo, "flags") + " " + ProcFiles.value(cpuinfo, "Features");
        return Set.copyOf(ProcFiles.words(flags, " "));
    }

    private long variable(String name) {
        return ProcFiles.leadingNumber(environment.getOrDefault(name, ""), 10);
    }

    private String read(String path) {
        return ProcFiles.read(root + path).trim();
    }
}
