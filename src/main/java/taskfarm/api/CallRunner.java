package taskfarm.api;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.workflow.call.CallResult;
import taskfarm.workflow.call.CallStack;
import taskfarm.workflow.call.Serialized;

/** The JVM of a job of the Java API. It takes up its stack after the last result that an earlier JVM left. */
final class CallRunner {
    private static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();

    private final CallStack stack;
    private final boolean stopsAtError;
    // Not channels, which a call that interrupts its thread would close.
    private final RandomAccessFile results;
    private final RandomAccessFile output;
    private final int stride;
    private final long started = System.nanoTime();
    // One stack at a time, as the arguments of all might not fit the heap. So many calls came before it.
    private List<CallStack.Call> calls = List.of();
    private int first;
    private @Nullable RemoteFunction<@Nullable Object, @Nullable Object> function;
    private CallStack lastSeen;
    private int next;
    private boolean stopped;

    private CallRunner(CallStack stack, boolean stopsAtError, int stride) throws IOException {
        this.stack = stack;
        this.stopsAtError = stopsAtError;
        this.stride = stride;
        this.lastSeen = stack;
        this.results = new RandomAccessFile(stack.results().toFile(), "rw");
        this.output = new RandomAccessFile(stack.output().toFile(), "r");
    }

    /**
     * FOLDER STACK stop|collect STRIDE STATUS. It may take over every STRIDE-th stack after its own, or none for 0.
     * STATUS is that of the JVM before, if a call has just ended it.
     */
    @SuppressWarnings("CatchAndPrintStackTrace") // Stderr is the stack's output, which the caller is shown.
    public static void main(String[] args) throws IOException {
        CallStack stack = new CallStack(Path.of(args[0]), Integer.parseInt(args[1]));
        CallRunner runner = new CallRunner(stack, args[2].equals("stop"), Integer.parseInt(args[3]));
        int status = ExitStatus.FARM_FAILED;
        try {
            status = runner.run(args[4]);
        } catch (IOException | RuntimeException | Error failure) {
            failure.printStackTrace();
        }
        // Whatever threads the calls have left.
        System.exit(status);
    }

    private int run(String earlierStatus) throws IOException {
        Files.deleteIfExists(stack.doneMark());
        hold(stack);
        long whole = CallResult.read(stack.results(), earlier -> next++);
        results.setLength(whole);
        results.seek(whole);
        if (!earlierStatus.isEmpty() && hasNext(false)) {
            store(CallResult.Kind.DIED, 0, Raw.bytes(earlierStatus));
        }
        if (!stopped && hasNext(true)) {
            Files.write(stack.upMark(), new byte[0]);
        }
        while (!stopped && hasNext(System.nanoTime() - started < CallStack.WORTH_A_JVM.toNanos())) {
            call(calls.get(next - first));
        }
        results.close();
        Files.write(stack.doneMark(), new byte[0]);
        return stopped ? ExitStatus.JOBS_FAILED : ExitStatus.OK;
    }

    /** The stacks that this job's earlier JVMs took over all come before the first that is free. */
    private boolean hasNext(boolean mayTakeOver) throws IOException {
        while (next >= first + calls.size()) {
            CallStack later = new CallStack(stack.folder(), lastSeen.serial() + stride);
            if (stride == 0 || !later.exists()) {
                return false;
            }
            if (mayTakeOver) {
                stack.tryToTake(later);
            }
            if (later.isFree()) {
                return false;
            }
            if (later.runner() == stack.serial()) {
                hold(later);
            }
            lastSeen = later;
        }
        return true;
    }

    private void hold(CallStack taken) throws IOException {
        first += calls.size();
        calls = List.of(); // Frees the last stack before the next is read.
        calls = taken.read();
    }

    @SuppressWarnings("NullAway") // It takes the function's nullable type argument for a non-null one.
    private void call(CallStack.Call call) throws IOException {
        System.setProperty(CallStack.SEED, Integer.toString(call.seed));
        CallResult.Kind kind = CallResult.Kind.RETURNED;
        byte[] payload;
        long start = System.nanoTime();
        long nanos;
        try {
            RemoteFunction<@Nullable Object, @Nullable Object> called = function();
            Object argument = Serialized.read(call.argument, LOADER);
            start = System.nanoTime();
            Object value = called.apply(argument);
            nanos = System.nanoTime() - start;
            payload = Serialized.of(value);
        } catch (Throwable thrown) {
            nanos = System.nanoTime() - start;
            kind = CallResult.Kind.THREW;
            payload = describe(thrown);
        }
        boolean unused = Thread.interrupted();
        store(kind, nanos, payload);
    }

    @SuppressWarnings("unchecked")
    private RemoteFunction<@Nullable Object, @Nullable Object> function() throws IOException, ClassNotFoundException {
        if (function == null) {
            byte[] bytes = Files.readAllBytes(CallStack.function(stack.folder()));
            function = (RemoteFunction<@Nullable Object, @Nullable Object>)
                    Objects.requireNonNull(Serialized.read(bytes, LOADER));
        }
        return function;
    }

    private void store(CallResult.Kind kind, long nanos, byte[] payload) throws IOException {
        System.out.flush();
        System.err.flush();
        results.write(new CallResult(kind, calls.get(next - first).seed, nanos, output.length(), payload).toBytes());
        next++;
        stopped = stopsAtError && kind != CallResult.Kind.RETURNED;
    }

    private static byte[] describe(Throwable thrown) throws IOException {
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        byte[] itself;
        try {
            itself = Serialized.of(thrown);
        } catch (IOException | RuntimeException unserializable) {
            itself = new byte[0];
        }
        return Serialized.of(new Object[] {trace.toString(), itself});
    }
}
