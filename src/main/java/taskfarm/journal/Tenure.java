package taskfarm.journal;

import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Threads;

/** A master's time in a run folder: it keeps the claim renewed and the segment synced, and gives both up at the end. */
public final class Tenure implements AutoCloseable {
    private final RunFolder folder;
    private final Claim claim;
    private volatile @Nullable JournalWriter segment;
    private volatile boolean over;

    public Tenure(RunFolder folder, Claim claim) {
        this.folder = folder;
        this.claim = claim;
        // A thread each, so that a long sync doesn't make this master look dead.
        repeat("claim", claim::renew);
        repeat("journal-sync", this::sync);
    }

    public RunFolder folder() {
        return folder;
    }

    public Claim claim() {
        return claim;
    }

    public Journal beginSegment(int generation) {
        JournalWriter writer = new JournalWriter(folder.segment(generation, claim.number()), claim::confirm);
        segment = writer;
        return writer;
    }

    /** The segment stays open until the process ends; the master has synced it. */
    @Override
    public void close() {
        over = true;
        if (claim.isInPlace()) {
            claim.mailbox().clear();
        }
        claim.release();
    }

    private void sync() {
        JournalWriter writer = segment;
        try {
            if (writer != null) {
                writer.sync();
            }
        } catch (FarmError sticky) {
            // The master's next commit throws it.
        }
    }

    private void repeat(String name, Runnable chore) {
        Threads.start(name, () -> {
            for (Threads.pause(Claim.RENEWAL); !over; Threads.pause(Claim.RENEWAL)) {
                chore.run();
            }
        });
    }
}
