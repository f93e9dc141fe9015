package taskfarm.process;

import taskfarm.job.Cause;
import taskfarm.job.Outcome;

/** An attempt ended before it had a process. */
final class StartFailure extends Exception {
    static final int NOT_RUNNABLE = 126;
    static final int NOT_FOUND = 127;
    private static final long serialVersionUID = 1;

    private final Cause kind;
    private final int errno;
    private final int exit;
    private final String reason;

    private StartFailure(Cause kind, int errno, int exit, String reason) {
        super(reason, null, false, false);
        this.kind = kind;
        this.errno = errno;
        this.exit = exit;
        this.reason = reason;
    }

    /** A step failed with this error number, which is 0 if {@code step} already states the cause. */
    static StartFailure of(String step, int errno, String remedy) {
        String why = errno == 0 ? "" : ": " + Libc.strerror(errno);
        String advice =
                switch (errno) {
                    case Libc.EAGAIN ->
                        "the limit on processes (ulimit -u) is used up, so use fewer workers or have it raised";
                    case Libc.EMFILE, Libc.ENFILE -> "use fewer workers, or raise the limit on open files (ulimit -n)";
                    case Libc.ENOMEM -> "use fewer workers, or raise the limit on memory (ulimit -v)";
                    default -> remedy;
                };
        return new StartFailure(Cause.CANNOT_START, errno, NOT_RUNNABLE, step + why + "; " + advice);
    }

    static StartFailure ofProgram(String path, int errno) {
        if (errno == Libc.E2BIG) {
            return of("cannot start " + path, errno, "shorten the arguments or the environment");
        }
        if (errno == Libc.ETXTBSY) {
            return of("cannot start " + path, errno, "wait until it has been written");
        }
        StartFailure plain = of("cannot start " + path, errno, "try it by hand on this host");
        String reason =
                isShortage(errno) ? plain.reason : StartDiagnosis.of(path).orElse(plain.reason);
        return new StartFailure(Cause.CANNOT_START, errno, errno == Libc.ENOENT ? NOT_FOUND : NOT_RUNNABLE, reason);
    }

    static StartFailure ofDirectory(int errno) {
        return new StartFailure(Cause.NO_DIRECTORY, errno, 0, "cannot enter the directory: " + Libc.strerror(errno));
    }

    static StartFailure ofStop(String reason) {
        return new StartFailure(Cause.STOPPED, 0, 0, reason);
    }

    /** Whether the same step may well work in a moment. */
    boolean isTransient() {
        return isShortage(errno) || errno == Libc.ETXTBSY || errno == Libc.EINTR;
    }

    Outcome outcome() {
        return new Outcome(kind, exit == 0 ? null : exit, null, null, null, null, reason, "", "", "");
    }

    private static boolean isShortage(int errno) {
        return errno == Libc.EAGAIN || errno == Libc.ENOMEM || errno == Libc.EMFILE || errno == Libc.ENFILE;
    }
}
