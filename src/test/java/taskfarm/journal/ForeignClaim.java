package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import taskfarm.process.ThisProcess;

/** Writes the first claim of a run folder, for a master that never was. */
public final class ForeignClaim {
    private ForeignClaim() {}

    /** Of a master on another host that has just crashed. */
    public static void silent(RunFolder folder, Duration lease) throws IOException {
        write(folder, new Holder("n7", new ProcessIdentity("elsewhere", 1, "1"), "", lease, Instant.now(), false));
    }

    public static void released(RunFolder folder, long pid) throws IOException {
        ProcessIdentity process = new ProcessIdentity(ProcessIdentity.current().pidSpace(), pid, "1");
        write(folder, new Holder(ThisProcess.hostName(), process, "", Duration.ofMinutes(2), Instant.now(), true));
    }

    private static void write(RunFolder folder, Holder holder) throws IOException {
        Files.createDirectories(folder.path());
        Files.write(folder.fileOf(1, Claim.KIND), holder.toBytes());
    }
}
