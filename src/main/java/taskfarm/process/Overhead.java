package taskfarm.process;

import java.util.function.Consumer;
import taskfarm.os.ProcFiles;

/** What the farm itself needs of a host, and so can't give to jobs: memory, open files and processes. */
public final class Overhead {
    /** The stderr pipe, the eventfd and the pidfd; stdin or a command's pipe report, and two logs; and one to read {@code /proc}. */
    static final int DESCRIPTORS_PER_WORKER = 7;

    private static final int JVM_DESCRIPTORS = 64;

    /** The worker's thread and its job. */
    private static final int PROCESSES_PER_WORKER = 2;

    private static final int JVM_THREADS = 24;
    private static final long MEMORY_PER_WORKER = 512 << 10;

    /** What the heap and the compiled code grow by once jobs run. */
    private static final long JVM_GROWTH = 32 << 20;

    /** The kernel's own default is higher than this, and other resources run out before it is reached. */
    private static final long REACHABLE_PROCESSES = 30_000;

    private static final long SPARE_PROCESSES = 32;

    private Overhead() {}

    /** The bytes to keep back from jobs. In a master's JVM that includes the job list. */
    public static long memory(int workers) {
        long residentKb = ProcFiles.number(ProcFiles.read("/proc/self/status"), "VmRSS", 10);
        return (residentKb << 10) + JVM_GROWTH + workers * MEMORY_PER_WORKER;
    }

    /** As many of the wanted workers as the limits on open files and processes can carry. */
    public static int affordableWorkers(int wanted, Consumer<String> warnings) {
        long files = ResourceLimit.NOFILE.hard();
        long processes = ResourceLimit.NPROC.soft();
        long byFiles = (files - JVM_DESCRIPTORS) / DESCRIPTORS_PER_WORKER;
        long byProcesses = (jobProcessLimit() - JVM_THREADS) / PROCESSES_PER_WORKER;
        int workers = (int) Math.max(1, Math.min(wanted, Math.min(byFiles, byProcesses)));
        if (workers < wanted) {
            String limit = byFiles < byProcesses
                    ? "the hard limit on open files (ulimit -Hn) is " + files
                    : "the limit on processes (ulimit -u) is " + processes;
            warnings.accept("running " + workers + " jobs at once instead of " + wanted + ", because " + limit
                    + "; have it raised to run more");
        }
        return workers;
    }

    /**
     * The soft limit on processes that jobs get. The JVM starts a thread for each signal that it handles, and drops the
     * signal where it can't. So jobs that could use up the user's processes must run out before the farm does.
     */
    static long jobProcessLimit() {
        return Processes.OF_JOBS;
    }

    static long farmProcessLimit() {
        return Processes.OF_FARM;
    }

    /** Worked out once, before any worker has changed the limit to start a job. */
    private static final class Processes {
        private static final long LAUNCH = ResourceLimit.NPROC.soft();
        private static final long SPARE = LAUNCH < REACHABLE_PROCESSES ? Math.min(SPARE_PROCESSES, LAUNCH / 8) : 0;

        /** The farm's reserve is added on top of the launch's limit, as far as the hard limit allows. */
        static final long OF_FARM = Math.min(LAUNCH + SPARE, ResourceLimit.NPROC.hard());

        static final long OF_JOBS = OF_FARM - SPARE;
    }
}
