package taskfarm.os;

/** The farm's own exit statuses. */
public final class ExitStatus {
    public static final int OK = 0;
    public static final int JOBS_FAILED = 1;
    public static final int USAGE = 2;
    public static final int FARM_FAILED = 70;
    public static final int OUT_OF_TIME = 75;
    public static final int TIMEOUT = 124;

    private ExitStatus() {}

    /** That of a process that this {@link UserError} or {@link FarmError} ends. */
    public static int of(RuntimeException error) {
        return error instanceof UserError ? USAGE : FARM_FAILED;
    }

    public static int ofSignal(int signal) {
        return 128 + signal;
    }
}
