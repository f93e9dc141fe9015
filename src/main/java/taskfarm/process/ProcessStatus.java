package taskfarm.process;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One reading of {@code /proc/PID/status}. */
record ProcessStatus(int pid, String text) {
    private static final int SIGILL = 4;

    /** Null where the process is gone. */
    static @Nullable ProcessStatus of(int pid) {
        String text = KernelFiles.read("/proc/" + pid + "/status");
        return text.isEmpty() ? null : new ProcessStatus(pid, text);
    }

    String name() {
        return KernelFiles.value(text, "Name");
    }

    int parent() {
        return (int) number("PPid");
    }

    int group() {
        return (int) number("NSpgid");
    }

    /** A process whose first thread has ended shows as a zombie while its other threads work on. */
    boolean hasEnded() {
        return KernelFiles.value(text, "State").startsWith("Z") && number("Threads") <= 1;
    }

    long residentKb() {
        return number("VmRSS");
    }

    long peakKb() {
        return number("VmHWM");
    }

    /** Its share of the memory that can't be dropped: dearer to read, but it counts no shared page twice. */
    long ownKb() {
        String rollup = KernelFiles.read("/proc/" + pid + "/smaps_rollup");
        long unbacked = number("RssAnon") + number("RssShmem");
        if (rollup.contains("Pss_Anon")) {
            return KernelFiles.number(rollup, "Pss_Anon", 10) + KernelFiles.number(rollup, "Pss_Shmem", 10);
        }
        if (rollup.isEmpty()) {
            ProcessStatus now = of(pid);
            return now == null || now.residentKb() == 0 ? 0 : unbacked;
        }
        return Math.min(unbacked, KernelFiles.number(rollup, "Pss", 10));
    }

    /** Between vfork and exec a child lives in its parent's memory. A forked copy has fewer file pages mapped. */
    boolean borrowsMemoryOf(ProcessStatus other) {
        return parent() == other.pid()
                && number("VmSize") == other.number("VmSize")
                && number("RssFile") == other.number("RssFile")
                && number("VmPTE") == other.number("VmPTE");
    }

    /** Whether it has a handler for the signal, or blocks it to wait for it; blocking them all says nothing. */
    boolean expects(int signal) {
        return has("SigCgt", signal) || (has("SigBlk", signal) && !has("SigBlk", SIGILL));
    }

    List<Integer> children() {
        String tasks = "/proc/" + pid + "/task/";
        List<Integer> children = new ArrayList<>();
        for (int thread : number("Threads") == 1 ? List.of(pid) : KernelFiles.numbered(tasks, "")) {
            children.addAll(KernelFiles.numbers(KernelFiles.read(tasks + thread + "/children")));
        }
        return children;
    }

    private boolean has(String set, int signal) {
        return ((KernelFiles.number(text, set, 16) >>> (signal - 1)) & 1) != 0;
    }

    private long number(String key) {
        return KernelFiles.number(text, key, 10);
    }
}
