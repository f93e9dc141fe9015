package taskfarm.batch;

import java.util.List;

/** An allocation that can give hosts back while it runs. */
public interface Releasable {
    /** False for the host of the batch script, which no batch system takes back. */
    boolean mayRelease(String host);

    /** Whether only the first {@link #release} can work. May ask the batch system. */
    default boolean releasesOnlyOnce() {
        return false;
    }

    /** Whether a release breaks the MPI jobs that run on the hosts that stay. */
    default boolean releaseBreaksMpi() {
        return false;
    }

    /** Asks the batch system, and returns why it refused; empty where it didn't. */
    String release(List<String> hosts);
}
