package taskfarm.process;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import taskfarm.os.StderrSink;

/** A pipe for the stderr or stdout of one worker's jobs. It forwards whole lines or collects the bytes, and keeps the last for the outcome. */
final class OutputPipe implements AutoCloseable {
    private static final int BUFFER_BYTES = 65_536;
    /** A pipe's largest size unless root raises it. Draining stops here, in case an unkillable process writes on. */
    private static final int LARGEST_PIPE = 1 << 20;

    private static final byte[] NOTHING = {};

    private final StderrSink sink;
    private final NativeBlock buffer = new NativeBlock(2 * Integer.BYTES);
    private final int readEnd;
    private final int writeEnd;
    private boolean forwards;
    private @Nullable ByteArrayOutputStream collected;
    private int unfinished;
    private byte[] last = NOTHING;

    OutputPipe(StderrSink sink) throws StartFailure {
        this.sink = sink;
        if (Libc.pipe2(buffer.address(), Libc.O_CLOEXEC | Libc.O_NONBLOCK) != 0) {
            int errno = Libc.errno();
            buffer.close();
            throw StartFailure.of("cannot make a pipe for output", errno, "use fewer workers");
        }
        readEnd = buffer.bytes().getInt(0);
        writeEnd = buffer.bytes().getInt(Integer.BYTES);
    }

    int readEnd() {
        return readEnd;
    }

    /** Resets the pipe for the next job, and returns its write end. */
    int begin(boolean forward, @Nullable ByteArrayOutputStream collector) {
        collected = collector;
        forwards = forward;
        last = NOTHING;
        Libc.fcntl(writeEnd, Libc.F_SETFL, 0); // the job before may have made it non-blocking
        return writeEnd;
    }

    /** Whether what the job writes should be left in the pipe for now. */
    boolean isBlocked() {
        return forwards && sink.isFull();
    }

    /** Reads once, and returns how much that gave. */
    int readOnce() {
        buffer.reserve(BUFFER_BYTES / 2);
        int count = (int) Libc.read(readEnd, buffer.address() + unfinished, buffer.size() - unfinished);
        if (count <= 0) {
            return 0;
        }
        remember(unfinished, count);
        if (forwards) {
            forwardLines(count);
        } else if (collected != null) {
            collected.writeBytes(copy(0, count));
        }
        return count;
    }

    void drain() {
        int total = 0;
        for (int count = readOnce(); count > 0 && total < LARGEST_PIPE; count = readOnce()) {
            total += count;
        }
    }

    /** Forwards a last line that has no newline. */
    void finish() {
        if (unfinished > 0) {
            sink.write(copy(0, unfinished));
            unfinished = 0;
        }
    }

    String tail() {
        return OutputTail.of(last);
    }

    @Override
    public void close() {
        Libc.close(readEnd);
        Libc.close(writeEnd);
        buffer.close();
    }

    private void forwardLines(int count) {
        int length = unfinished + count;
        int end = length;
        while (end > unfinished && buffer.bytes().get(end - 1) != '\n') {
            end--;
        }
        if (end == unfinished) {
            end = length == buffer.size() ? length : 0;
        }
        unfinished = length - end;
        if (end > 0) {
            byte[] lines = copy(0, end);
            buffer.bytes().put(0, copy(end, unfinished));
            sink.write(lines);
        }
    }

    private void remember(int offset, int count) {
        int fresh = Math.min(count, OutputTail.BYTES);
        int old = Math.min(last.length, OutputTail.BYTES - fresh);
        last = Arrays.copyOfRange(last, last.length - old, last.length + fresh);
        buffer.bytes().get(offset + count - fresh, last, old, fresh);
    }

    private byte[] copy(int offset, int length) {
        byte[] bytes = new byte[length];
        buffer.bytes().get(offset, bytes);
        return bytes;
    }
}
