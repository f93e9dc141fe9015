package taskfarm.process;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What a job inherits from the launch besides its variables. An agent that ssh or a batch system starts has that
 * daemon's defaults instead, such as PBS's umask of 077, and so takes these over before it starts a job.
 *
 * @param softLimits by the names of {@link ResourceLimit}
 */
public record Inheritance(int umask, int nice, Map<String, Long> softLimits) {
    private static final int PRIO_PROCESS = 0;

    public static Inheritance ofThisProcess() {
        Map<String, Long> limits = new LinkedHashMap<>();
        for (ResourceLimit limit : ResourceLimit.values()) {
            limits.put(limit.name(), limit.soft());
        }
        int umask = (int) KernelFiles.number(KernelFiles.read("/proc/self/status"), "Umask", 8);
        return new Inheritance(umask, Libc.getpriority(PRIO_PROCESS, 0), limits);
    }

    /**
     * Of the limits, only those on the size of files are ever lowered. The launch may be on a login node, whose tight
     * limits on time, memory and stack would kill jobs on a compute node.
     */
    public void adopt() {
        Libc.umask(umask);
        for (ResourceLimit limit : ResourceLimit.values()) {
            Long soft = softLimits.get(limit.name());
            if (soft != null && (limit == ResourceLimit.CORE || limit == ResourceLimit.FSIZE)) {
                limit.set(soft);
            } else if (soft != null) {
                limit.raiseTo(soft);
            }
        }
        if (nice > Libc.getpriority(PRIO_PROCESS, 0)) {
            // Each thread has a nice value of its own, which it passes on to the threads that it starts.
            for (int thread : KernelFiles.numbered("/proc/self/task", "")) {
                Libc.setpriority(PRIO_PROCESS, thread, nice);
            }
        }
    }
}
