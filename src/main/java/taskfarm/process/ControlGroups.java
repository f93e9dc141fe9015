package taskfarm.process;

import java.util.ArrayList;
import java.util.List;
import taskfarm.os.ProcFiles;

/** The limits of this process's control groups, version 1 or 2, and of the groups above them. No limit is 0. */
final class ControlGroups {
    private final String base;
    private final List<String> memberships;

    ControlGroups(String root) {
        base = root + "/sys/fs/cgroup";
        memberships = ProcFiles.words(ProcFiles.read(root + "/proc/self/cgroup"), "\n");
    }

    /** The tighter of two limits. */
    static long smaller(long first, long second) {
        return first <= 0 || second <= 0 ? Math.max(first, second) : Math.min(first, second);
    }

    /** The quota of CPU time, rounded up to whole CPUs. */
    long cpus() {
        long cpus = 0;
        for (String folder : folders("")) {
            String quotaAndPeriod = ProcFiles.read(folder + "/cpu.max");
            String period = quotaAndPeriod.substring(quotaAndPeriod.indexOf(' ') + 1);
            cpus = smaller(cpus, share(quotaAndPeriod, period));
        }
        for (String folder : folders("cpu")) {
            String quota = ProcFiles.read(folder + "/cpu.cfs_quota_us");
            cpus = smaller(cpus, share(quota, ProcFiles.read(folder + "/cpu.cfs_period_us")));
        }
        return cpus;
    }

    long memory() {
        long bytes = 0;
        for (String folder : folders("")) {
            bytes = smaller(bytes, ProcFiles.leadingNumber(ProcFiles.read(folder + "/memory.max"), 10));
        }
        for (String folder : folders("memory")) {
            bytes = smaller(bytes, ProcFiles.leadingNumber(ProcFiles.read(folder + "/memory.limit_in_bytes"), 10));
        }
        return bytes;
    }

    /** The file with the count of {@code oom_kill}: that of the innermost group that keeps one, else the host's. */
    String oomCounter() {
        List<String> files = new ArrayList<>();
        for (String folder : folders("")) {
            files.add(0, folder + "/memory.events");
        }
        for (String folder : folders("memory")) {
            files.add(0, folder + "/memory.oom_control");
        }
        for (String file : files) {
            if (!ProcFiles.value(ProcFiles.read(file), "oom_kill").isEmpty()) {
                return file;
            }
        }
        return "/proc/vmstat";
    }

    /**
     * The folders of this process's group and its ancestors, including the mount point, which in a container is the
     * container's own group. An empty controller selects version 2.
     */
    private List<String> folders(String controller) {
        List<String> folders = new ArrayList<>();
        for (String membership : memberships) {
            String[] fields = membership.split(":", 3);
            if (fields.length == 3 && ("," + fields[1] + ",").contains("," + controller + ",")) {
                String folder = controller.isEmpty() ? base : base + "/" + controller;
                folders.add(folder);
                for (String part : ProcFiles.words(fields[2], "/")) {
                    folder += "/" + part;
                    folders.add(folder);
                }
            }
        }
        return folders;
    }

    private static long share(String quota, String period) {
        long length = ProcFiles.leadingNumber(period, 10);
        return length == 0 ? 0 : (ProcFiles.leadingNumber(quota, 10) + length - 1) / length;
    }
}
