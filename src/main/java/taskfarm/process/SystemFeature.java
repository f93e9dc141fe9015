package taskfarm.process;

import java.util.Locale;

/** Features that older systems lack. {@code -Dtaskfarm.without=pidfd,closefrom} forces their fallbacks. */
enum SystemFeature {
    /** Linux 5.3. */
    PIDFD,
    /** {@code posix_spawn_file_actions_addclosefrom_np}, glibc 2.34. */
    CLOSEFROM,
    /** A working directory for each thread, which containers often forbid. */
    UNSHARE,
    /** {@code posix_spawn_file_actions_addchdir_np}, glibc 2.29. */
    ADDCHDIR,
    /** {@code /proc/PID/task/TID/children}, which a kernel may be built without. */
    CHILDREN;

    boolean allowed() {
        return !System.getProperty("taskfarm.without", "").contains(name().toLowerCase(Locale.ROOT));
    }
}
