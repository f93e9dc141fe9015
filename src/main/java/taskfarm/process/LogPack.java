package taskfarm.process;

import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import taskfarm.job.CommandTemplate;
import taskfarm.journal.Chunk;
import taskfarm.journal.RecordWriter;
import taskfarm.os.Raw;

/**
 * The file to which all workers of one agent append their jobs' output. Chunks that come while a write is under way
 * share the next write and its sync, so a slow file server limits the time of a job, but not the rate of a host. No
 * worker adds more until its chunks are stored, which bounds the memory.
 */
public final class LogPack {
    private static final long NANOS_BETWEEN_LOOKS = 100_000_000;

    private final String name;
    private final int number;
    private final RecordWriter headings = new RecordWriter();
    private final Object writing = new Object();
    private Batch next = new Batch(Chunk.FORMAT.length());
    private @Nullable WriteErrorCheck errors;
    private int descriptor = -1;
    private long lastLook;

    /** Chunks that are written together, and so are stored or lost together. */
    static final class Batch {
        private final long offset;
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private boolean written;
        private int errno;

        private Batch(long offset) {
            this.offset = offset;
        }

        private long end() {
            return offset + bytes.size();
        }
    }

    /** Where the last of some chunks lies once their batch is stored. */
    record Added(Batch batch, long lastChunk) {}

    /** The file is made with the first output. */
    public LogPack(CommandTemplate template, int number, String host) {
        this.name = Chunk.packName(template, number, host);
        this.number = number;
    }

    int number() {
        return number;
    }

    synchronized Added add(Launch launch, long previous, byte[] stdout, byte[] stderr) {
        long last = add(launch, add(launch, previous, stdout, false), stderr, true);
        return new Added(next, last);
    }

    /** Returns the error number with which the batch was lost, or 0. */
    int store(Batch batch) {
        synchronized (writing) {
            if (!batch.written) {
                closeBatch();
                batch.written = true;
                batch.errno = write(batch);
            }
            return batch.errno;
        }
    }

    private long add(Launch launch, long previous, byte[] output, boolean isStderr) {
        if (output.length == 0) {
            return previous;
        }
        long offset = next.end();
        new Chunk(
                        offset,
                        launch.attemptId(),
                        launch.invocation().serial(),
                        isStderr,
                        output.length,
                        Chunk.checksumOf(output),
                        previous)
                .write(headings);
        next.bytes.writeBytes(headings.take());
        next.bytes.writeBytes(output);
        next.bytes.write('\n');
        return offset;
    }

    private synchronized void closeBatch() {
        next = new Batch(next.end());
    }

    /** A batch that is lost leaves a hole, to which no chunk leads. */
    private int write(Batch batch) {
        closeIfRemoved();
        int errno = descriptor < 0 ? create() : 0;
        errno = errno == 0 ? write(descriptor, batch.bytes.toByteArray(), batch.offset) : errno;
        if (errors == null) {
            errors = new WriteErrorCheck();
        }
        return errno == 0 ? errors.delayedError(descriptor) : errno;
    }

    /** A user who clears the logs to make room must not lose all later ones too. A look for each job would be slow on NFS. */
    private void closeIfRemoved() {
        if (descriptor >= 0 && System.nanoTime() - lastLook > NANOS_BETWEEN_LOOKS) {
            lastLook = System.nanoTime();
            if (Files.notExists(Raw.path(name))) {
                Libc.close(descriptor);
                descriptor = -1;
            }
        }
    }

    private int create() {
        try (NativeBlock path = new NativeBlock(1)) {
            int opened = Libc.open(
                    path.putString(name), Libc.O_WRONLY | Libc.O_CREAT | Libc.O_CLOEXEC, Libc.READ_AND_WRITE_FOR_ALL);
            if (opened < 0) {
                return Libc.errno();
            }
            int errno = write(opened, Raw.bytes(Chunk.FORMAT), 0);
            if (errno == 0) {
                descriptor = opened;
                lastLook = System.nanoTime();
            } else {
                Libc.close(opened);
            }
            return errno;
        }
    }

    private static int write(int file, byte[] bytes, long offset) {
        long written = Libc.pwrite(file, bytes, bytes.length, offset);
        if (written <= 0) {
            return written < 0 ? Libc.errno() : Libc.ENOSPC;
        }
        return written == bytes.length
                ? 0
                : write(file, Arrays.copyOfRange(bytes, (int) written, bytes.length), offset + written);
    }
}
