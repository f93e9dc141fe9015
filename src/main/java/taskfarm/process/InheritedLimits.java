package taskfarm.process;

import java.util.LinkedHashMap;
import java.util.Map;
import taskfarm.os.LaunchLimits;
import taskfarm.os.ProcFiles;

/**
 * Carries the launch's umask, nice value and limits to other hosts. An agent that ssh or a batch system starts has that
 * daemon's defaults instead, such as PBS's umask of 077.
 */
public final class InheritedLimits {
    private static final int PRIO_PROCESS = 0;

    private InheritedLimits() {}

    public static LaunchLimits ofThisProcess() {
        Map<String, Long> limits = new LinkedHashMap<>();
        for (ResourceLimit limit : ResourceLimit.values()) {
            limits.put(limit.name(), limit.soft());
        }
        String status = ProcFiles.read("/proc/self/status");
        // Kernels before 4.7 don't show it.
        int umask = status.contains("\nUmask:") ? (int) ProcFiles.number(status, "Umask", 8) : -1;
        return new LaunchLimits(umask, Libc.getpriority(PRIO_PROCESS, 0), limits);
    }

    /**
     * Of the limits, only those on the size of files are ever lowered. The launch may be on a login node, whose tight
     * limits on time, memory and stack would kill jobs on a compute node.
     */
    public static void adopt(LaunchLimits launch) {
        if (launch.umask() >= 0) {
            Libc.umask(launch.umask());
        }
        for (ResourceLimit limit : ResourceLimit.values()) {
            Long soft = launch.softLimits().get(limit.name());
            if (soft != null && (limit == ResourceLimit.CORE || limit == ResourceLimit.FSIZE)) {
                limit.set(soft);
            } else if (soft != null) {
                limit.raiseTo(soft);
            }
        }
        if (launch.nice() > Libc.getpriority(PRIO_PROCESS, 0)) {
            // Each thread has a nice value of its own, which it passes on to the threads that it starts.
            for (int thread : ProcFiles.numbered("/proc/self/task", "")) {
                Libc.setpriority(PRIO_PROCESS, thread, launch.nice());
            }
        }
    }
}
