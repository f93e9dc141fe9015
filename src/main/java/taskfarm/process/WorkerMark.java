package taskfarm.process;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import taskfarm.os.ProcFiles;
import taskfarm.os.Signal;

/**
 * A number that identifies one worker's processes, even after they leave their process group: the supervisor's 11
 * digits, then 7 for the id of the worker's thread. It is stored in their environment, and as their soft limit on file
 * locks, which Linux doesn't enforce and which survives {@code env -i}.
 *
 * <p>A job must inherit the limit at the spawn, because it may have forked before the limit could be set from outside.
 * Limits belong to a whole process, so the workers take turns to put their mark on the JVM. A turn is over as soon as
 * the worker has a child, long before {@code posix_spawn} returns, so a program that is slow to load delays no other
 * worker. During a turn the JVM also has the {@linkplain Overhead#jobProcessLimit jobs' limit on processes}.
 */
final class WorkerMark implements AutoCloseable {
    static final String VARIABLE = "SCHEDULER_MARK";
    private static final long THREAD_IDS = 10_000_000;
    private static final long PAUSE_NANOS = 10_000;
    private static final int RLIMIT_LOCKS = 10;

    // The offsets of five struct rlimit.
    private static final int OWN = 0;
    private static final int ORIGINAL = 16;
    private static final int CURRENT = 32;
    private static final int JOBS_PROCESSES = 48;
    private static final int FARMS_PROCESSES = 64;

    /** The one lock that supervisors in different class loaders share. */
    private static final Properties JVM = System.getProperties();
    /** Waiting workers queue on this lock, so that only one of them polls for the end of a turn. */
    private static final Object QUEUE = new Object();

    private final long number;
    private final long original;
    private final NativeBlock limits = new NativeBlock(80);
    private final boolean reservesProcesses = Overhead.jobProcessLimit() < Overhead.farmProcessLimit();
    private final NativeBlock scratch = new NativeBlock(64);

    /** Must be called on the worker's own thread. */
    WorkerMark(long supervisorId) {
        number = supervisorId * THREAD_IDS + Libc.threadId();
        // The first reading in this JVM is the only one that no worker can have changed.
        JVM.putIfAbsent("taskfarm.locks", Long.toString(currentLimit()));
        original = Long.parseLong(JVM.getProperty("taskfarm.locks"));
        long hard = limits.bytes().getLong(CURRENT + Long.BYTES);
        limits.bytes().putLong(OWN, number).putLong(OWN + Long.BYTES, hard);
        limits.bytes().putLong(ORIGINAL, original).putLong(ORIGINAL + Long.BYTES, hard);
        if (reservesProcesses) {
            long most = ResourceLimit.forKernel(ResourceLimit.NPROC.hard());
            long[] processes = {Overhead.jobProcessLimit(), most, Overhead.farmProcessLimit(), most};
            limits.putLongs(JOBS_PROCESSES / Long.BYTES, processes);
        }
    }

    /** Appends to the marks of outer farms, so that each still finds the jobs of a farm that runs inside it. */
    List<String> addTo(List<String> environment) {
        return add(number, environment);
    }

    /** The mark of an MPI job's ranks on this supervisor's host. It lies above every thread's id. */
    static long ofRanks(long supervisorId, long attemptId) {
        return supervisorId * THREAD_IDS + THREAD_IDS / 2 + attemptId % (THREAD_IDS / 2);
    }

    static List<String> add(long number, List<String> environment) {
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

    void putOnJvm() {
        synchronized (QUEUE) {
            while (!tryTurn()) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    void takeOffJvm() {
        synchronized (JVM) {
            if (currentLimit() == number) {
                Libc.prlimit(0, RLIMIT_LOCKS, limits.address() + ORIGINAL, 0);
                limitProcesses(FARMS_PROCESSES);
            }
        }
    }

    boolean isOn(int pid) {
        return limitOf(pid) == number || isInEnvironment(number, pid);
    }

    static boolean isInEnvironment(long number, int pid) {
        String environment = "\0" + ProcFiles.read("/proc/" + pid + "/environ") + "\0";
        int start = environment.indexOf("\0" + VARIABLE + "=");
        return start >= 0
                && environment
                        .substring(start, environment.indexOf(0, start + 1))
                        .contains(":" + number);
    }

    /** From any thread: kills the job that the worker's thread is starting, whose id that thread doesn't know yet. */
    void killChildren() {
        for (int pid : ProcFiles.numbers(ProcFiles.read(task(number) + "/children"))) {
            if (limitOf(pid) == number) {
                Libc.kill(-pid, Signal.KILL);
                Libc.kill(pid, Signal.KILL);
            }
        }
    }

    /** Whether the process is marked as that of any worker of this supervisor. */
    static boolean isUnder(long supervisorId, int pid) {
        return limitOf(pid) / THREAD_IDS == supervisorId;
    }

    @Override
    public void close() {
        limits.close();
        scratch.close();
    }

    private boolean tryTurn() {
        synchronized (JVM) {
            long current = currentLimit();
            boolean free = current == original || current == number || isTurnOver(current);
            if (free) {
                Libc.prlimit(0, RLIMIT_LOCKS, limits.address() + OWN, 0);
                limitProcesses(JOBS_PROCESSES);
            }
            return free;
        }
    }

    private void limitProcesses(int offset) {
        if (reservesProcesses) {
            Libc.prlimit(0, ResourceLimit.NPROC.number, limits.address() + offset, 0);
        }
    }

    private long currentLimit() {
        Libc.prlimit(0, RLIMIT_LOCKS, 0, limits.address() + CURRENT);
        return limits.bytes().getLong(CURRENT);
    }

    /** Whether the worker with that mark has a child or is gone, either of which ends its turn. */
    private boolean isTurnOver(long mark) {
        int children = Libc.open(scratch.putString(task(mark) + "/children"), Libc.O_RDONLY | Libc.O_CLOEXEC, 0);
        if (children < 0) {
            return Libc.access(scratch.putString(task(mark)), 0) != 0;
        }
        long count = Libc.read(children, scratch.address(), 1);
        Libc.close(children);
        return count > 0;
    }

    private static String task(long mark) {
        return "/proc/self/task/" + mark % THREAD_IDS;
    }

    private static long limitOf(int pid) {
        return ProcFiles.number(ProcFiles.read("/proc/" + pid + "/limits"), "Max file locks", 10);
    }
}
