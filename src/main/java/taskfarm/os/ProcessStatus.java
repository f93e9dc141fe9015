package taskfarm.os;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One reading of {@code /proc/PID/status}. */
public record ProcessStatus(int pid, String text) {
    private static final int SIGILL = 4;
    private static final long NANOS_IN_A_TICK = 10_000_000;

    // Fields of /proc/PID/stat, counted from the one after the name.
    private static final int TERMINAL = 4;
    private static final int USER_TIME = 11;
    private static final int CHILDRENS_SYSTEM_TIME = 14;

    /** Null where the process is gone. */
    public static @Nullable ProcessStatus of(int pid) {
        String text = ProcFiles.read("/proc/" + pid + "/status");
        return text.isEmpty() ? null : new ProcessStatus(pid, text);
    }

    public String name() {
        return ProcFiles.value(text, "Name");
    }

    public int parent() {
        return (int) number("PPid");
    }

    public int group() {
        return (int) number("NSpgid");
    }

    /** A process whose first thread has ended shows as a zombie while its other threads work on. */
    public boolean hasEnded() {
        return ProcFiles.value(text, "State").startsWith("Z") && number("Threads") <= 1;
    }

    public boolean isRunnable() {
        return ProcFiles.value(text, "State").startsWith("R");
    }

    /** How many of its threads are running, or waiting for a CPU. */
    public int runnableThreads() {
        if (number("Threads") <= 1) {
            return isRunnable() ? 1 : 0;
        }
        String tasks = "/proc/" + pid + "/task/";
        int runnable = 0;
        for (int thread : ProcFiles.numbered(tasks, "")) {
            String stat = ProcFiles.read(tasks + thread + "/stat");
            runnable += stat.startsWith(") R", stat.lastIndexOf(')')) ? 1 : 0;
        }
        return runnable;
    }

    /** Whether it is stopped and has a terminal, which stops any job that reads it or changes its settings. */
    public boolean isStoppedAtTerminal() {
        return ProcFiles.value(text, "State").startsWith("T") && sumOfFields(TERMINAL, TERMINAL) != 0;
    }

    /** Its own CPU time and that of the children that it has waited for, in nanoseconds. */
    public long cpuNanos() {
        return sumOfFields(USER_TIME, CHILDRENS_SYSTEM_TIME) * NANOS_IN_A_TICK;
    }

    public long residentKb() {
        return number("VmRSS");
    }

    public long peakKb() {
        return number("VmHWM");
    }

    /** Its share of the memory that can't be dropped: dearer to read, but it counts no shared page twice. */
    public long ownKb() {
        String rollup = ProcFiles.read("/proc/" + pid + "/smaps_rollup");
        long unbacked = number("RssAnon") + number("RssShmem");
        if (rollup.contains("Pss_Anon")) {
            return ProcFiles.number(rollup, "Pss_Anon", 10) + ProcFiles.number(rollup, "Pss_Shmem", 10);
        }
        if (rollup.isEmpty()) {
            ProcessStatus now = of(pid);
            return now == null || now.residentKb() == 0 ? 0 : unbacked;
        }
        return Math.min(unbacked, ProcFiles.number(rollup, "Pss", 10));
    }

    /** Between vfork and exec a child lives in its parent's memory. A forked copy has fewer file pages mapped. */
    public boolean borrowsMemoryOf(ProcessStatus other) {
        return parent() == other.pid()
                && number("VmSize") == other.number("VmSize")
                && number("RssFile") == other.number("RssFile")
                && number("VmPTE") == other.number("VmPTE");
    }

    /** Whether it has a handler for the signal, or blocks it to wait for it; blocking them all says nothing. */
    public boolean expects(int signal) {
        return has("SigCgt", signal) || (has("SigBlk", signal) && !has("SigBlk", SIGILL));
    }

    public List<Integer> children() {
        String tasks = "/proc/" + pid + "/task/";
        List<Integer> children = new ArrayList<>();
        for (int thread : number("Threads") == 1 ? List.of(pid) : ProcFiles.numbered(tasks, "")) {
            children.addAll(ProcFiles.numbers(ProcFiles.read(tasks + thread + "/children")));
        }
        return children;
    }

    private long sumOfFields(int first, int last) {
        List<String> fields = ProcFiles.statFields(pid);
        long sum = 0;
        for (int i = first; i <= last && i < fields.size(); i++) {
            sum += ProcFiles.leadingNumber(fields.get(i), 10);
        }
        return sum;
    }

    private boolean has(String set, int signal) {
        return ((ProcFiles.number(text, set, 16) >>> (signal - 1)) & 1) != 0;
    }

    private long number(String key) {
        return ProcFiles.number(text, key, 10);
    }
}
