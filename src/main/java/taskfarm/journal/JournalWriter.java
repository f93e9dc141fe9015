package taskfarm.journal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;

/** One master's segment. Nobody else ever appends to it, as shared file systems can't make that safe. */
public class JournalWriter implements Journal, AutoCloseable {
    private static final int BATCH_BYTES = 64 * 1024;

    private final Path segment;
    private final FileChannel file;
    private final HeldFile held;
    private final Runnable beforeWriting;
    private final RecordWriter records = new RecordWriter();
    private final RecordWriter ofOtherThreads = new RecordWriter();
    private final Object writing = new Object();
    private final AtomicLong writtenBytes = new AtomicLong();
    private volatile long syncedBytes;
    private volatile @Nullable FarmError failure;
    private boolean nameSynced;

    /** @param beforeWriting throws where this master may no longer write */
    public JournalWriter(Path segment, Runnable beforeWriting) {
        this.segment = segment;
        this.beforeWriting = beforeWriting;
        try {
            file = FileChannel.open(segment, CREATE_NEW, WRITE);
            held = new HeldFile(segment);
        } catch (IOException e) {
            throw unwritable(e);
        }
        write(Raw.bytes(JournalReader.HEADING + JournalReader.FORMAT + "\n"));
    }

    @Override
    public void append(Event event) {
        EventCodec.write(records, event);
        if (records.size() >= BATCH_BYTES) {
            commit();
        }
    }

    @Override
    public void commit() {
        repeatFailure();
        beforeWriting.run();
        if (records.size() > 0) {
            synchronized (writing) {
                write(records.take());
            }
        }
    }

    /** Events that come while a write is under way share the next one. */
    @Override
    public void store(Event event) {
        beforeWriting.run();
        synchronized (ofOtherThreads) {
            EventCodec.write(ofOtherThreads, event);
        }
        synchronized (writing) {
            repeatFailure();
            byte[] bytes;
            synchronized (ofOtherThreads) {
                bytes = ofOtherThreads.take();
            }
            write(bytes);
        }
    }

    @Override
    public synchronized void sync() {
        repeatFailure();
        long written = writtenBytes.get();
        if (written > syncedBytes) {
            try {
                file.force(false);
            } catch (IOException e) {
                requireInPlace();
                throw unwritable(e);
            }
            syncedBytes = written;
            syncName();
        }
        requireInPlace();
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** The length that readers on any host will see, once their caches expire. */
    long syncedBytes() {
        return syncedBytes;
    }

    private void repeatFailure() {
        FarmError earlier = failure;
        if (earlier != null) {
            throw earlier;
        }
    }

    private void requireInPlace() {
        if (!held.isInPlace()) {
            FarmError error = held.removed();
            failure = error;
            throw error;
        }
    }

    private void syncName() {
        if (!nameSynced) {
            nameSynced = true;
            try (FileChannel folder = FileChannel.open(segment.resolveSibling("."))) {
                folder.force(true);
            } catch (IOException unsupported) {
                // Some network file systems can't sync a folder; there, creating the file was synchronous.
            }
        }
    }

    private void write(byte[] bytes) {
        try {
            for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
                file.write(rest);
            }
            writtenBytes.addAndGet(bytes.length);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** A failure sticks: after a failed sync the kernel may drop the data and report success the next time. */
    private FarmError unwritable(IOException cause) {
        FarmError error = new FarmError(
                Raw.of(segment) + ": can't write the journal (" + FarmError.reason(cause)
                        + "); make room or choose another --run-dir, and go on with --resume",
                cause);
        failure = error;
        return error;
    }
}
