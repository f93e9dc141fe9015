package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;

/** Follows the claims of a submission's masters. It lists the folder only once, as hundreds of hosts may be looking. */
public final class ClaimWatch {
    private final SubmissionFiles files;
    private final RunFolder folder;
    private final int masterBefore;
    private int master = -1;

    /** @param masterBefore the latest master that is known to be older than the submission */
    public ClaimWatch(SubmissionFiles files, int masterBefore) {
        this.files = files;
        this.folder = files.folder();
        this.masterBefore = masterBefore;
    }

    public synchronized Claim latest() {
        LeaseRecord record;
        try {
            record = readLatest();
        } catch (IOException | FarmError unreadable) {
            record = null; // That counts as silence.
        }
        if (master >= 0 && master <= masterBefore) {
            return new Claim(master, vacant(), Instant.EPOCH);
        } else if (record == null) {
            return new Claim(Math.max(0, master), Claim.Standing.HELD, Instant.EPOCH);
        }
        Claim.Standing standing = record.submission() != files.number()
                ? Claim.Standing.FOREIGN
                : record.released() ? vacant() : record.handedOver() ? Claim.Standing.HANDED_OVER : Claim.Standing.HELD;
        return new Claim(master, standing, record.renewed());
    }

    private @Nullable LeaseRecord readLatest() throws IOException {
        // A claimant that finds the disk full removes its file again.
        if (master < 0 || (master > masterBefore && !Files.exists(folder.claimFile(master)))) {
            master = folder.latestMaster();
        }
        while (Lease.exists(folder.claimFile(master + 1))) {
            master++;
        }
        return LeaseRecord.read(folder.claimFile(master));
    }

    private Claim.Standing vacant() {
        return files.hasEnded() ? Claim.Standing.OVER : Claim.Standing.VACANT;
    }
}
