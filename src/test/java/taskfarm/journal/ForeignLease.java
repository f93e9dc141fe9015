package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import taskfarm.job.BatchJob;
import taskfarm.os.ProcessIdentity;

/** Writes the first claim file of a run folder, for a master that doesn't exist. */
public final class ForeignLease {
    public static final ProcessIdentity ELSEWHERE = new ProcessIdentity("another boot", 4711, "1");

    private ForeignLease() {}

    /** Writes that of a master on another host that has just crashed. */
    public static void silent(RunFolder folder, Duration term) throws IOException {
        write(folder, ELSEWHERE, BatchJob.NONE, term, Instant.now());
    }

    public static void write(RunFolder folder, ProcessIdentity process, BatchJob job, Duration term, Instant renewed)
            throws IOException {
        Files.createDirectories(folder.path());
        Files.write(
                folder.claimFile(1),
                new LeaseRecord("n7", process, job, term, renewed, false, 0, true, 0, false).toBytes());
    }
}
