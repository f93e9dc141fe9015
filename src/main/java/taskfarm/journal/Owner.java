package taskfarm.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Threads;

/**
 * One master of a run folder, seen from outside. On its own host the process table tells whether it lives. From
 * elsewhere it lives only if its claim is seen to change, which needs neither locks nor clocks that agree.
 */
public final class Owner {
    /** Several renewals, so that a slow file system doesn't make a master look dead. */
    private static final Duration PATIENCE = Claim.RENEWAL.multipliedBy(8);

    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final RunFolder folder;
    private final int master;
    private @Nullable Holder lastSeen;
    private long lastChange;
    private boolean changed;

    private Owner(RunFolder folder, int master) {
        this.folder = folder;
        this.master = master;
        this.lastChange = System.nanoTime();
    }

    public static Owner latest(RunFolder folder) {
        return new Owner(folder, folder.latestMaster());
    }

    /** 0 where the folder never had a master. */
    public int number() {
        return master;
    }

    /** The first call may take a few seconds where the master is, or was, on another host. */
    public boolean isLive() {
        Path claim = folder.fileOf(master, Claim.KIND);
        try {
            while (Files.exists(claim)) {
                Holder holder = look(claim);
                if (holder != null && (holder.released() || isHere(holder))) {
                    return !holder.released() && holder.process().isAlive();
                }
                boolean recent = System.nanoTime() - lastChange < PATIENCE.toNanos();
                if (changed || !recent) {
                    return recent;
                }
                Threads.pause(LOOK_AGAIN);
            }
            return false;
        } catch (IOException e) {
            throw new FarmError(
                    Raw.of(claim) + ": can't read it (" + FarmError.reason(e) + "); check its permissions", e);
        }
    }

    /** Its process id where it is or was on this host, else 0. It doesn't wait. */
    public long pidHere() {
        try {
            Holder holder = look(folder.fileOf(master, Claim.KIND));
            return holder != null && isHere(holder) ? holder.process().pid() : 0;
        } catch (IOException e) {
            return 0; // isLive says why.
        }
    }

    /** Whether it had released its claim when last looked at, or never had one. */
    public boolean isReleased() {
        return lastSeen == null || lastSeen.released();
    }

    /** Who it is, as of the last {@link #isLive}. */
    public String describe() {
        return lastSeen == null ? "a master that is just starting" : lastSeen.describe();
    }

    public Mailbox mailbox() {
        return new Mailbox(folder, master);
    }

    /** After {@link #isLive} said no: how long a master on another host, or its agents, may still be running jobs. */
    Duration leaseLeft() throws IOException {
        Holder holder = lastSeen;
        if (holder == null || holder.released() || isHere(holder)) {
            return Duration.ZERO;
        }
        Duration byItsClock = Duration.between(holder.renewed(), Instant.now());
        Duration watched = Duration.ofNanos(System.nanoTime() - lastChange);
        Duration left = holder.lease().minus(byItsClock.compareTo(watched) > 0 ? byItsClock : watched);
        return left.isNegative() ? Duration.ZERO : left;
    }

    /** Null unless it ended without releasing its claim. */
    Claim.@Nullable Crash crash() throws IOException {
        Holder holder = lastSeen;
        return holder == null || holder.released()
                ? null
                : new Claim.Crash(isHere(holder), holder.lease(), holder.renewed());
    }

    private @Nullable Holder look(Path claim) throws IOException {
        Holder holder = Holder.read(claim);
        if (holder != null) {
            if (lastSeen != null && !holder.renewed().equals(lastSeen.renewed())) {
                changed = true;
                lastChange = System.nanoTime();
            }
            lastSeen = holder;
        }
        return holder;
    }

    private static boolean isHere(Holder holder) throws IOException {
        return holder.process().pidSpace().equals(ProcessIdentity.current().pidSpace());
    }
}
