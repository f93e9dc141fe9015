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
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Threads;

/**
 * A master's hold on a run folder, from the creation of its claim file until it releases that.
 *
 * <p>Whoever creates the next numbered claim file is the master. Exclusive creation is atomic on every shared file
 * system, where locks are often missing or don't reach across hosts. The master shows that it lives by rewriting the
 * file twice a second. It never syncs that file, because a slow {@code fsync} would make it look dead.
 */
public final class Lease implements AutoCloseable {
    public static final Duration RENEWAL = Duration.ofMillis(500);

    private final RunFolder folder;
    private final int master;
    private final LeaseRecord record;
    private final FileChannel file;
    private final HeldFile held;
    private final Path successor;
    private volatile @Nullable JournalWriter segment;
    private volatile @Nullable FarmError failure;
    private volatile long confirmed = System.currentTimeMillis();

    private Lease(RunFolder folder, int master, LeaseRecord record) throws IOException {
        this.folder = folder;
        this.master = master;
        this.record = record;
        this.successor = folder.claimFile(master + 1);
        this.file = FileChannel.open(path(), CREATE_NEW, WRITE);
        try {
            held = new HeldFile(path());
            write(false, false);
        } catch (IOException full) {
            // An empty claim file would look like a master that is starting, and keep every later command waiting.
            file.close();
            Files.deleteIfExists(path());
            throw full;
        }
    }

    /**
     * The caller has made sure that the master before this one is gone.
     *
     * @throws FileAlreadyExistsException where another process was quicker
     */
    public static Lease acquire(RunFolder folder, int master, LeaseRecord record) throws IOException {
        Lease lease = new Lease(folder, master, record);
        // Each has its own thread, so that a long sync doesn't delay a renewal.
        lease.repeat("lease", lease::renew);
        lease.repeat("journal-sync", lease::syncSegment);
        return lease;
    }

    /**
     * Whether a file exists that another host may have created. Opening its folder makes an NFS client forget that it
     * was missing, but only under the folder's own name: {@code folder/.} is served from the cache.
     */
    public static boolean exists(Path file) {
        try {
            FileChannel.open(folderOf(file)).close();
        } catch (IOException gone) {
            // Then the file is missing too.
        }
        return Files.exists(file);
    }

    /** The file's folder, under the name by which an NFS client asks the server about it. */
    public static Path folderOf(Path file) {
        return Objects.requireNonNullElse(file.getParent(), file.resolveSibling("."));
    }

    public int master() {
        return master;
    }

    public RunFolder folder() {
        return folder;
    }

    public Path path() {
        return folder.claimFile(master);
    }

    /** The file that appears when another master takes over. */
    public Path successor() {
        return successor;
    }

    public Mailbox mailbox() {
        return new Mailbox(folder, master, record.submission());
    }

    /** The journal refuses to write once the lease is lost. */
    public Journal beginSegment(int generation) {
        confirm(); // The segment of a master that was taken over while it read its list could pass for a new
        // generation.
        JournalWriter writer = new LeasedSegment(folder.segment(generation, master));
        segment = writer;
        return writer;
    }

    /** Releases the lease, which tells the next master that no job is running. */
    @Override
    public void close() {
        end(true);
    }

    /** Gives the lease up under {@code --allocations}, where jobs may be running that the next master is to adopt. */
    public void handOver() {
        end(false);
    }

    private void end(boolean released) {
        syncSegment();
        if (held.isInPlace()) { // Otherwise the folder under this name may be another run's.
            mailbox().clear();
        }
        writeLast(released);
    }

    /**
     * Throws if the lease is lost. That costs nothing while renewals are on time; after a freeze, it first looks for a
     * successor's claim file.
     */
    void confirm() {
        FarmError lost = failure;
        if (lost != null) {
            throw lost;
        }
        if (System.currentTimeMillis() - confirmed > 4 * RENEWAL.toMillis()) {
            checkSuccessor();
        }
    }

    /** A failure here is kept for {@link #confirm} to throw. */
    private synchronized void renew() {
        if (!file.isOpen()) {
            return;
        }
        long now = System.currentTimeMillis();
        try {
            write(false, false);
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

    private synchronized void writeLast(boolean released) {
        try (file) {
            write(released, !released);
        } catch (IOException e) {
            // The lease then runs out, as a dead master's does.
        }
    }

    private void syncSegment() {
        JournalWriter writer = segment;
        try {
            if (writer != null) {
                writer.sync();
            }
        } catch (FarmError sticky) {
            // The master's next commit throws it.
        }
    }

    private void repeat(String name, Runnable task) {
        Threads.start(name, () -> {
            for (Threads.pause(RENEWAL); file.isOpen(); Threads.pause(RENEWAL)) {
                task.run();
            }
        });
    }

    private void checkSuccessor() {
        if (exists(successor)) {
            throw new FarmError(Raw.of(successor) + ": another master took over while this one was frozen;"
                    + " this one stops, and `scheduler status` shows the other");
        }
    }

    private void write(boolean released, boolean handedOver) throws IOException {
        JournalWriter writer = segment;
        ByteBuffer bytes =
                ByteBuffer.wrap(record.renewedNow(released, handedOver, writer == null ? 0 : writer.syncedBytes())
                        .toBytes());
        while (bytes.hasRemaining()) {
            file.write(bytes, bytes.position());
        }
        try {
            // NFS sends a file's changes to the server when any descriptor that may write it is closed.
            FileChannel.open(path(), WRITE).close();
        } catch (IOException noSecondDescriptor) {
            file.force(false);
        }
    }

    private final class LeasedSegment extends JournalWriter {
        LeasedSegment(Path file) {
            super(file, Lease.this::confirm);
        }

        /**
         * A successor first makes its claim and then reads, and this first writes and then looks for that claim. So at
         * least one of the two sees the other. The renewal publishes the length, for a reader whose cache hides it.
         */
        @Override
        public void seal() {
            sync();
            renew();
            confirm();
        }

        @Override
        public boolean wasHeldWithin(Duration time) {
            return failure == null && System.currentTimeMillis() - confirmed < time.toMillis();
        }
    }
}
