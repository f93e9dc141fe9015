package taskfarm.process;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import taskfarm.os.ProcFiles;
import taskfarm.os.ProcessStatus;

/**
 * The processes that this JVM has adopted as a subreaper, whichever job or supervisor they came from. Linux hands them
 * to the JVM's first thread, which starts no process itself, so their list is nearly always empty and costs one read.
 */
final class Orphans implements AutoCloseable {
    private static final int PR_SET_CHILD_SUBREAPER = 36;

    private final int jvm = Libc.getpid();
    private final int jvmGroup = Libc.getpgrp();
    private final String listName = "/proc/" + jvm + "/task/" + jvm + "/children";
    private final boolean listed = SystemFeature.CHILDREN.allowed() && new File(listName).exists();
    private final NativeBlock buffer = new NativeBlock(256);
    private final long supervisorId;
    private int descriptor;

    Orphans(long supervisorId) {
        this.supervisorId = supervisorId;
        descriptor = listed ? Libc.open(buffer.putString(listName), Libc.O_RDONLY | Libc.O_CLOEXEC, 0) : -1;
        countAdopters(1);
    }

    /** On a kernel without {@code /proc} lists of children, this also includes the children that the JVM started. */
    List<Integer> list() {
        if (!listed) {
            return scanForChildren(jvm);
        }
        if (isEmpty()) {
            return List.of();
        }
        // The kernel may skip an entry while another is reaped.
        String list = ProcFiles.read(listName);
        for (String again = ProcFiles.read(listName); !again.startsWith(list); again = ProcFiles.read(listName)) {
            list = again;
        }
        return ProcFiles.numbers(list);
    }

    List<Integer> childrenOf(ProcessStatus process) {
        return listed ? process.children() : scanForChildren(process.pid());
    }

    /** The JVM's other children, such as {@code srun}, stay in its process group; no job is in it. */
    boolean mayBeOfAJob(ProcessStatus process) {
        return process.group() != jvmGroup;
    }

    /** Reaps the ended orphans that none of this supervisor's attempts will claim. */
    void reapUnclaimed() {
        for (int pid : listed ? list() : List.<Integer>of()) {
            ProcessStatus process = ProcessStatus.of(pid);
            if (process != null
                    && process.hasEnded()
                    && mayBeOfAJob(process)
                    && !WorkerMark.isUnder(supervisorId, pid)) {
                Libc.wait4(pid, 0, Libc.WNOHANG, 0);
            }
        }
    }

    @Override
    public synchronized void close() {
        countAdopters(-1);
        Libc.close(descriptor);
        descriptor = -1;
        buffer.close();
    }

    private synchronized boolean isEmpty() {
        return descriptor >= 0 && Libc.pread(descriptor, buffer.address(), 1, 0) == 0;
    }

    private static List<Integer> scanForChildren(int parent) {
        List<Integer> children = new ArrayList<>();
        for (int pid : ProcFiles.numbered("/proc", "")) {
            ProcessStatus process = ProcessStatus.of(pid);
            if (process != null && process.parent() == parent) {
                children.add(pid);
            }
        }
        return children;
    }

    /** System properties are the one place that supervisors in different class loaders share. */
    private static void countAdopters(int change) {
        Properties shared = System.getProperties();
        synchronized (shared) {
            int adopters = Integer.getInteger("taskfarm.adopters", 0) + change;
            shared.setProperty("taskfarm.adopters", Integer.toString(adopters));
            Libc.prctl(PR_SET_CHILD_SUBREAPER, adopters > 0 ? 1 : 0, 0, 0, 0);
        }
    }
}
