package taskfarm.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Lease;
import taskfarm.journal.LeaseRecord;
import taskfarm.journal.RunFolder;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;

/**
 * Watches one master's claim file from outside, and reports what it sees; {@link PhaseDetector} draws the conclusions.
 * It tells life by changes to the file, which needs neither locks nor clocks that agree.
 */
final class LeaseMonitor {
    /** Several renewals, so that one slow write is no silence. */
    private static final Duration PATIENCE = Lease.RENEWAL.multipliedBy(8);
    /** A longer time between two looks may mean that this process was suspended along with the master. */
    private static final Duration LONGEST_GAP = Duration.ofSeconds(2);

    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final Path claim;
    private final int master;
    private @Nullable LeaseRecord record;
    private long lastLook = System.nanoTime();
    private long silentNanos;
    private boolean seenAlive;

    /** What the claim file shows. */
    enum Sign {
        /** The master has released it, or it doesn't exist. */
        RELEASED,
        /** The master is a process of this host that exists. */
        RUNNING_HERE,
        /** The master was a process of this host, which is gone. */
        GONE_HERE,
        RENEWED,
        SILENT
    }

    LeaseMonitor(RunFolder folder, int master) {
        this.claim = folder.claimFile(master);
        this.master = master;
    }

    /** It is 0 where the folder never had a master. */
    int master() {
        return master;
    }

    /** As last read; null before the master has written it. */
    @Nullable
    LeaseRecord record() {
        return record;
    }

    /** The first call takes up to a few seconds where the master is, or was, on another host. */
    Sign look() {
        try {
            while (master > 0 && Files.exists(claim)) {
                LeaseRecord now = read();
                if (now != null && now.released()) {
                    return Sign.RELEASED;
                } else if (now != null && now.handedOver()) {
                    return Sign.SILENT;
                } else if (now != null && now.process().isVisible()) {
                    return now.process().isAlive() ? Sign.RUNNING_HERE : Sign.GONE_HERE;
                } else if (silentNanos >= PATIENCE.toNanos()) {
                    return Sign.SILENT;
                } else if (seenAlive) {
                    return Sign.RENEWED;
                }
                Threads.pause(LOOK_AGAIN);
            }
            return Sign.RELEASED;
        } catch (IOException e) {
            throw new FarmError(
                    Raw.of(claim) + ": can't read it (" + FarmError.reason(e) + "); check its permissions", e);
        }
    }

    /** Whether this monitor has seen a renewal or a suspension. */
    boolean hasSeenAlive() {
        return seenAlive;
    }

    /** The master has a good reason for its silence, so its lease counts from now. */
    void excuseSilence() {
        seenAlive = true;
        silentNanos = PATIENCE.toNanos();
    }

    /** How much longer a silent master, or its agents, may still be running jobs. */
    Duration leaseLeft() {
        LeaseRecord last = record;
        if (last == null) {
            return Duration.ZERO;
        }
        Duration watched = Duration.ofNanos(silentNanos);
        Duration byItsClock = seenAlive ? watched : Duration.between(last.renewed(), Instant.now());
        Duration left = last.term().minus(byItsClock.compareTo(watched) > 0 ? byItsClock : watched);
        return left.isNegative() ? Duration.ZERO : left;
    }

    private @Nullable LeaseRecord read() throws IOException {
        LeaseRecord now = LeaseRecord.read(claim);
        long time = System.nanoTime();
        silentNanos += Math.min(time - lastLook, LONGEST_GAP.toNanos());
        lastLook = time;
        if (now != null) {
            if (record != null && !now.renewed().equals(record.renewed())) {
                seenAlive = true;
                silentNanos = 0;
            }
            record = now;
        }
        return now;
    }
}
