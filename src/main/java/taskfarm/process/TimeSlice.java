package taskfarm.process;

/** Asks for a short time slice, with which Linux 6.12 and later run a waking thread ahead of a busy job. */
final class TimeSlice {
    private static final long SLICE_NANOS = 100_000;
    private static final long RESET_ON_FORK = 1;
    private static final int SCHED_OTHER = 0;

    // struct sched_attr
    private static final int SIZE = 48;
    private static final int POLICY = 4;
    private static final int FLAGS = 8;
    private static final int NICE = 16;
    private static final int RUNTIME = 24;

    private TimeSlice() {}

    static void shorten() {
        try (NativeBlock attributes = new NativeBlock(SIZE)) {
            // The reset would also take a negative nice value or a real-time policy away from the jobs.
            if (Libc.syscall(Libc.SYS_SCHED_GETATTR, 0, attributes.address(), SIZE, 0) == 0
                    && attributes.bytes().getInt(POLICY) == SCHED_OTHER
                    && attributes.bytes().getInt(NICE) >= 0) {
                attributes.bytes().putLong(FLAGS, RESET_ON_FORK).putLong(RUNTIME, SLICE_NANOS);
                Libc.syscall(Libc.SYS_SCHED_SETATTR, 0, attributes.address(), 0, 0);
            }
        }
    }
}
