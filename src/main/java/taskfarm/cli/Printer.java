package taskfarm.cli;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import taskfarm.os.Threads;

/**
 * Writes to stdout or stderr on a thread of its own, so that a reader that pauses holds up nothing else. Nothing is ever
 * dropped; writers keep the queue short by looking at {@link #backlog}.
 */
final class Printer {
    /** Waking this thread for each line would cost a short job more than writing it does. */
    private static final Duration BATCH = Duration.ofMillis(10);

    /** The longest write that a pipe takes in one piece. */
    private static final int PIPE_BUF = 4096;

    private final Queue<Chunk> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong backlog = new AtomicLong();
    private final Thread thread = Threads.unstarted("printer", this::print);
    private volatile boolean idle;
    private volatile boolean hurried;

    @SuppressWarnings("ArrayRecordComponent") // Chunks are never compared.
    private record Chunk(OutputStream stream, byte[] bytes) {}

    void start() {
        thread.start();
    }

    void add(OutputStream stream, byte[] bytes) {
        backlog.addAndGet(bytes.length);
        queue.add(new Chunk(stream, bytes));
        if (idle) {
            LockSupport.unpark(thread);
        }
    }

    /** The bytes that have not been written yet. */
    long backlog() {
        return backlog.get();
    }

    /** Nothing more is worth waiting for, as the process is about to end. */
    void hurry() {
        hurried = true;
        LockSupport.unpark(thread);
    }

    /** A reader that has gone away, such as {@code head}, must not cost a run its jobs, so failures are ignored. */
    static void write(OutputStream stream, byte[] bytes) {
        try {
            stream.write(bytes);
        } catch (IOException closed) {
            // Nobody is left to tell.
        }
    }

    private void print() {
        while (true) {
            if (queue.isEmpty()) {
                idle = true;
                if (queue.isEmpty()) {
                    LockSupport.park();
                }
                idle = false;
            } else {
                writeQueued();
                if (!hurried) {
                    LockSupport.parkNanos(BATCH.toNanos());
                }
            }
        }
    }

    /** No chunk is split, so a pipe or a file keeps it apart from the writes of other processes. Short ones share a write. */
    private void writeQueued() {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (Chunk chunk; (chunk = queue.poll()) != null; ) {
            joined.writeBytes(chunk.bytes());
            Chunk next = queue.peek();
            if (next == null
                    || !next.stream().equals(chunk.stream())
                    || joined.size() + next.bytes().length > PIPE_BUF) {
                write(chunk.stream(), joined.toByteArray());
                backlog.addAndGet(-joined.size());
                joined.reset();
            }
        }
    }
}
