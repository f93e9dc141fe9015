package taskfarm.process;

import taskfarm.os.ProcFiles;

/** A limit of this process, as {@code ulimit} sets it. Reading one loads no JNA. */
enum ResourceLimit {
    CPU(0, "Max cpu time"),
    FSIZE(1, "Max file size"),
    DATA(2, "Max data size"),
    STACK(3, "Max stack size"),
    CORE(4, "Max core file size"),
    NPROC(6, "Max processes"),
    NOFILE(7, "Max open files"),
    MEMLOCK(8, "Max locked memory"),
    AS(9, "Max address space");

    static final long UNLIMITED = Long.MAX_VALUE;

    /** The kernel's number for it, which is the same on x86-64 and aarch64. */
    final int number;

    private final String label;

    ResourceLimit(int number, String label) {
        this.number = number;
        this.label = label;
    }

    long soft() {
        return column(0);
    }

    long hard() {
        return column(1);
    }

    /** Sets the soft limit, as far as the hard limit allows. */
    @SuppressWarnings("UnsafeFinalization") // The number is no pointer, and an enum is never collected.
    void set(long soft) {
        long hard = hard();
        try (NativeBlock limit = new NativeBlock(2 * Long.BYTES)) {
            limit.putLongs(0, new long[] {forKernel(Math.min(soft, hard)), forKernel(hard)});
            Libc.prlimit(0, number, limit.address(), 0);
        }
    }

    synchronized void raiseTo(long soft) {
        if (soft() < soft) {
            set(soft);
        }
    }

    static long forKernel(long limit) {
        return limit == UNLIMITED ? -1 : limit;
    }

    private long column(int index) {
        String row = ProcFiles.value(ProcFiles.read("/proc/self/limits"), label);
        String word = row.isEmpty() ? "unlimited" : ProcFiles.words(row, " ").get(index);
        return word.equals("unlimited") ? UNLIMITED : ProcFiles.leadingNumber(word, 10);
    }
}
