package taskfarm.process;

import java.util.ArrayList;
import java.util.List;

/**
 * The number by which one worker's processes are known wherever they go: the supervisor's 11 digits, the worker's 6,
 * and a last digit. It stands in their environment, and is their soft limit on file locks, which Linux doesn't enforce
 * and which outlasts {@code env -i}.
 *
 * <p>Limits belong to a whole process, so the JVM wears the mark only while it spawns, with 1 as the last digit, and
 * the job is then given the mark proper. The first covers what the job forks before the second arrives; as workers
 * spawn at the same time without a lock, it is trusted only where nothing else is known.
 */
final class Mark implements AutoCloseable {
    static final String VARIABLE = "SCHEDULER_MARK";
    private static final long WORKERS = 1_000_000;
    private static final int RLIMIT_LOCKS = 10;
    private static final int PROPER = 0;
    private static final int LENT = 16;
    private static final int ORIGINAL = 32;

    private final long number;
    private final NativeBlock limits = new NativeBlock(48);

    Mark(long supervisor, int worker) {
        number = (supervisor * WORKERS + worker % WORKERS) * 10;
        Libc.prlimit(0, RLIMIT_LOCKS, 0, limits.address() + ORIGINAL);
        long hard = limits.bytes().getLong(ORIGINAL + Long.BYTES);
        // The first reading in this JVM is the only one that no worker can have changed.
        System.getProperties().putIfAbsent("taskfarm.locks", Long.toString(limits.bytes().getLong(ORIGINAL)));
        limits.bytes().putLong(ORIGINAL, Long.getLong("taskfarm.locks", hard));
        limits.bytes().putLong(PROPER, number).putLong(PROPER + Long.BYTES, hard);
        limits.bytes().putLong(LENT, number + 1).putLong(LENT + Long.BYTES, hard);
    }

    /** The marks of outer farms stay, so that each still finds the jobs of a farm that runs inside it. */
    List<String> addTo(List<String> environment) {
        List<String> marked = new ArrayList<>();
        String variable = VARIABLE + "=";
        for (String entry : environment) {
            if (entry.startsWith(VARIABLE + "=")) {
                variable = entry;
            } else {
                marked.add(entry);
            }
        }
        marked.add(variable + ":" + number);
        return marked;
    }

    void lend() {
        Libc.prlimit(0, RLIMIT_LOCKS, limits.address() + LENT, 0);
    }

    void settle(int pid) {
        if (pid > 0) {
            Libc.prlimit(pid, RLIMIT_LOCKS, limits.address() + PROPER, 0);
        }
        Libc.prlimit(0, RLIMIT_LOCKS, limits.address() + ORIGINAL, 0);
    }

    boolean isOn(int pid) {
        long limit = limitOf(pid);
        if (limit == number) {
            return true;
        }
        String environment = "\0" + KernelFiles.read("/proc/" + pid + "/environ") + "\0";
        int start = environment.indexOf("\0" + VARIABLE + "=:");
        return start < 0
                ? limit == number + 1
                : environment.substring(start, environment.indexOf(0, start + 1)).contains(":" + number);
    }

    /** Whether the process is marked as that of any worker of this supervisor. */
    static boolean isUnder(long supervisor, int pid) {
        return limitOf(pid) / 10 / WORKERS == supervisor;
    }

    @Override
    public void close() {
        limits.close();
    }

    private static long limitOf(int pid) {
        return KernelFiles.number(KernelFiles.read("/proc/" + pid + "/limits"), "Max file locks", 10);
    }
}
