package taskfarm.journal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.Threads;
import taskfarm.job.Units;
import taskfarm.job.UserError;

/**
 * This master's hold on a run folder. Whoever creates the next numbered claim file is the master: exclusive creation is
 * atomic on every shared file system, where locks are often missing or don't reach across hosts.
 */
public final class Claim {
    public static final Duration RENEWAL = Duration.ofMillis(500);
    static final String KIND = "claim";

    private final RunFolder folder;
    private final int master;
    private final Holder holder;
    private final FileChannel file;
    private final HeldFile held;
    private final Path successor;
    private final @Nullable Crash crash;
    private volatile @Nullable FarmError failure;
    private volatile long confirmed = System.currentTimeMillis();

    /**
     * The last master ended without a word, so its jobs may still be running.
     *
     * @param here whether it was a process of this host, and so is known to be dead
     * @param lease its host timeout
     */
    public record Crash(boolean here, Duration lease, Instant lastRenewal) {}

    private Claim(RunFolder folder, int master, Holder holder, @Nullable Crash crash) throws IOException {
        this.folder = folder;
        this.master = master;
        this.holder = holder;
        this.crash = crash;
        this.successor = folder.fileOf(master + 1, KIND);
        this.file = FileChannel.open(folder.fileOf(master, KIND), CREATE_NEW, WRITE);
        try {
            write(false);
            held = new HeldFile(folder.fileOf(master, KIND));
        } catch (IOException full) {
            // An empty claim would pass for a master that is starting, and keep every later command waiting.
            file.close();
            Files.deleteIfExists(folder.fileOf(master, KIND));
            throw full;
        }
    }

    /** Refuses where another master lives, and waits out the lease of a silent one on another host. */
    public static Claim take(RunFolder folder, String host, String batchJob, Duration lease, Consumer<String> notes)
            throws IOException {
        Files.createDirectories(folder.path());
        folder.checkFormat();
        Holder holder = new Holder(host, ProcessIdentity.current(), batchJob, lease, Instant.now(), false);
        while (true) {
            Owner owner = Owner.latest(folder);
            awaitVacancy(folder, owner, notes);
            try {
                return new Claim(folder, owner.number() + 1, holder, owner.crash());
            } catch (FileAlreadyExistsException outrun) {
                Threads.pause(RENEWAL.dividedBy(10));
            }
        }
    }

    public static void refuseIfLive(RunFolder folder, Owner owner) {
        if (owner.isLive()) {
            throw new UserError(folder.name() + ": this run folder is in use by " + owner.describe()
                    + "; wait for that run, stop it with `scheduler cancel`, or choose another --run-dir");
        }
    }

    public int number() {
        return master;
    }

    /** Null where the last master released its claim, or there was none. */
    public @Nullable Crash crash() {
        return crash;
    }

    public Path path() {
        return folder.fileOf(master, KIND);
    }

    /**
     * For a file that another host creates. Opening its folder makes an NFS client forget that it was missing, but only
     * under the folder's own name: as {@code folder/.} it is served from the cache.
     */
    public static boolean exists(Path file) {
        try {
            FileChannel.open(folderOf(file)).close();
        } catch (IOException gone) {
            // The look below tells.
        }
        return Files.exists(file);
    }

    /** Under the name by which an NFS client asks the server about it. */
    public static Path folderOf(Path file) {
        return Objects.requireNonNullElse(file.getParent(), file.resolveSibling("."));
    }

    /** False once its file is gone, when the folder under this name may be another run's. */
    boolean isInPlace() {
        return held.isInPlace();
    }

    public Mailbox mailbox() {
        return new Mailbox(folder, master);
    }

    /** The file that appears when another master takes over. */
    public Path successor() {
        return successor;
    }

    /** Called each {@link #RENEWAL}. What goes wrong here, {@link #confirm} throws. */
    public synchronized void renew() {
        if (!file.isOpen()) {
            return;
        }
        long now = System.currentTimeMillis();
        try {
            write(false);
            file.force(false);
            checkSuccessor();
            confirmed = now;
        } catch (FarmError superseded) {
            failure = superseded;
        } catch (IOException e) {
            failure = new FarmError(
                    folder.name() + ": can't renew this master's claim (" + FarmError.reason(e)
                            + "); mend the file system, and go on with --resume",
                    e);
        }
        if (!held.isInPlace()) {
            failure = held.removed();
        }
    }

    /** Free while renewals are on time. After a freeze it looks for a successor before anything more is written. */
    public void confirm() {
        FarmError lost = failure;
        if (lost != null) {
            throw lost;
        }
        if (System.currentTimeMillis() - confirmed > 4 * RENEWAL.toMillis()) {
            checkSuccessor();
        }
    }

    public synchronized void release() {
        try (file) {
            write(true);
        } catch (IOException e) {
            // The claim then clears as a dead master's does.
        }
    }

    private static void awaitVacancy(RunFolder folder, Owner owner, Consumer<String> notes) throws IOException {
        for (boolean told = false; ; told = true) {
            refuseIfLive(folder, owner);
            Duration left = owner.leaseLeft();
            if (left.isZero()) {
                return;
            }
            if (!told) {
                notes.accept(folder.name() + ": its master, " + owner.describe() + ", is silent; waiting "
                        + Units.duration(left) + " for its lease to run out");
            }
            Threads.pause(RENEWAL);
        }
    }

    private void checkSuccessor() {
        if (exists(successor())) {
            throw new FarmError(Raw.of(successor()) + ": another master took over while this one was frozen;"
                    + " this one stops, and `scheduler status` shows the other");
        }
    }

    private void write(boolean released) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(holder.at(Instant.now(), released).toBytes());
        while (bytes.hasRemaining()) {
            file.write(bytes, bytes.position());
        }
    }
}
