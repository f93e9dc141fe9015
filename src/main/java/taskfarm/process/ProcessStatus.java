package taskfarm.process;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One reading of {@code /proc/PID/status}. */
record ProcessStatus(int pid, String text) {
    private static final int SIGILL = 4;
    private static final long NANOS_IN_A_TICK = 10_000_000;

    // Fields of /proc/PID/stat, counted from the one after the name.
    private static final int TERMINAL = 4;
    private static final int USER_TIME = 11;
    private static final int CHILDRENS_SYSTEM_TIME = 14;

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

    boolean isRunnable() {
        return KernelFiles.value(text, "State").startsWith("R");
    }

    /** Whether it is stopped and has a terminal, which stops any job that reads it or changes its settings. */
    boolean isStoppedAtTerminal() {
        return KernelFiles.value(text, "State").startsWith("T") && sumOfFields(TERMINAL, TERMINAL) != 0;
    }

    /** Its own CPU time and that of the children that it has waited for, in nanoseconds. */
    long cpuNanos() {
        return sumOfFields(USER_TIME, CHILDRENS_SYSTEM_TIME) * NANOS_IN_A_TICK;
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

    private long sumOfFields(int first, int last) {
        String stat = KernelFiles.read("/proc/" + pid + "/stat");
        List<String> fields = KernelFiles.words(stat.substring(stat.lastIndexOf(')') + 1), " ");
        long sum = 0;
        for (int i = first; i <= last && i < fields.size(); i++) {
            sum += KernelFiles.leadingNumber(fields.get(i), 10);
        }
        return sum;
    }

    private boolean has(String set, int signal) {
        return ((KernelFiles.number(text, set, 16) >>> (signal - 1)) & 1) != 0;
    }

    private long number(String key) {
        return KernelFiles.number(text, key, 10);
    }
}
