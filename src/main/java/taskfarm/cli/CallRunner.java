package taskfarm.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.api.RemoteFunction;
import taskfarm.job.ExitStatus;
import taskfarm.job.Raw;
import taskfarm.workflow.CallResult;
import taskfarm.workflow.CallStack;
import taskfarm.workflow.Serialized;

/** The JVM of a job of the Java API. It takes up its stack after the last result that an earlier JVM left. */
public final class CallRunner {
    private static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();

    private final CallStack stack;
    private final boolean stopsAtError;
    // Not channels, which a call that interrupts its thread would close.
    private final RandomAccessFile results;
    private final RandomAccessFile output;
    private @Nullable RemoteFunction<@Nullable Object, @Nullable Object> function;
    private int next;
    private boolean stopped;

    private CallRunner(CallStack stack, boolean stopsAtError) throws IOException {
        this.stack = stack;
        this.stopsAtError = stopsAtError;
        this.results = new RandomAccessFile(stack.results().toFile(), "rw");
        this.output = new RandomAccessFile(stack.output().toFile(), "r");
    }

    /** FOLDER STACK stop|collect STATUS, where STATUS is that of the JVM before, if a call has just ended it. */
    @SuppressWarnings("CatchAndPrintStackTrace") // Stderr is the stack's output, which the caller is shown.
    public static void main(String[] args) throws IOException {
        CallRunner runner = new CallRunner(new CallStack(Path.of(args[0]), args[1]), args[2].equals("stop"));
        int status = ExitStatus.FARM_FAILED;
        try {
            status = runner.run(args[3]);
        } catch (IOException | RuntimeException | Error failure) {
            failure.printStackTrace();
        }
        // Whatever threads the calls have left.
        System.exit(status);
    }

    private int run(String earlierStatus) throws IOException {
        Files.deleteIfExists(stack.doneMark());
        List<CallStack.Call> calls = stack.read();
        long whole = CallResult.read(stack.results(), earlier -> next++);
        results.setLength(whole);
        results.seek(whole);
        if (!earlierStatus.isEmpty() && next < calls.size()) {
            store(CallResult.Kind.DIED, 0, Raw.bytes(earlierStatus));
        }
        if (next < calls.size()) {
            Files.write(stack.upMark(), new byte[0]);
        }
        while (next < calls.size() && !stopped) {
            call(calls.get(next));
        }
        results.close();
        Files.write(stack.doneMark(), new byte[0]);
        return stopped ? ExitStatus.JOBS_FAILED : ExitStatus.OK;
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
        results.write(new CallResult(kind, nanos, output.length(), payload).toBytes());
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
