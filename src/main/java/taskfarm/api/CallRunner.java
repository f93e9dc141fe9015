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
import taskfarm.workflow.call.Serialization;
import taskfarm.workflow.call.StackFiles;

/**
 * The main class of the JVMs that run the Java API's calls; {@code stack.sh} starts it by name. If a call ends the JVM,
 * the script starts another, which continues the stack after the last stored result.
 */
final class CallRunner {
    private static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();

    private final StackFiles stack;
    private final boolean stopsAtError;
    // These are not channels, because a call that interrupts its thread would close a channel.
    private final RandomAccessFile results;
    private final RandomAccessFile output;
    private final int stride;
    private final long started = System.nanoTime();
    // The calls of the current stack only, as the arguments of all stacks might not fit the heap. firstIndex is the
    // number of this job's calls before them.
    private List<StackFiles.Call> calls = List.of();
    private int firstIndex;
    private @Nullable RemoteFunction<@Nullable Object, @Nullable Object> function;
    private StackFiles lastSeen;
    private int next;
    private boolean stopped;

    private CallRunner(StackFiles stack, boolean stopsAtError, int stride) throws IOException {
        this.stack = stack;
        this.stopsAtError = stopsAtError;
        this.stride = stride;
        this.lastSeen = stack;
        this.results = new RandomAccessFile(stack.results().toFile(), "rw");
        this.output = new RandomAccessFile(stack.output().toFile(), "r");
    }

    /**
     * The arguments are FOLDER, STACK, {@code stop} or {@code collect}, STRIDE and STATUS. The JVM may take over every
     * STRIDE-th stack after its own, or none for 0. STATUS is the exit status of the previous JVM, if a call has just
     * ended that.
     */
    @SuppressWarnings("CatchAndPrintStackTrace") // Stderr is the stack's output, which the caller is shown.
    public static void main(String[] args) throws IOException {
        StackFiles stack = new StackFiles(Path.of(args[0]), Integer.parseInt(args[1]));
        CallRunner runner = new CallRunner(stack, args[2].equals("stop"), Integer.parseInt(args[3]));
        int status = ExitStatus.FARM_FAILED;
        try {
            status = runner.run(args[4]);
        } catch (IOException | RuntimeException | Error failure) {
            failure.printStackTrace();
        }
        // Exits even if the calls have left threads running.
        System.exit(status);
    }

    private int run(String earlierStatus) throws IOException {
        Files.deleteIfExists(stack.doneMarker());
        load(stack);
        long whole = CallResult.read(stack.results(), earlier -> next++);
        results.setLength(whole);
        results.seek(whole);
        if (!earlierStatus.isEmpty() && hasNext(false)) {
            store(CallResult.Kind.DIED, 0, Raw.bytes(earlierStatus));
        }
        if (!stopped && hasNext(true)) {
            Files.write(stack.startedMarker(), new byte[0]);
        }
        while (!stopped && hasNext(System.nanoTime() - started < StackFiles.WORK_PER_JVM.toNanos())) {
            call(calls.get(next - firstIndex));
        }
        results.close();
        Files.write(stack.doneMarker(), new byte[0]);
        return stopped ? ExitStatus.JOBS_FAILED : ExitStatus.OK;
    }

    /**
     * Whether a call is left, moving on to a later stack where needed. The stacks that this job's earlier JVMs took
     * over all come before the first free one, so the search can stop there.
     */
    private boolean hasNext(boolean mayTakeOver) throws IOException {
        while (next >= firstIndex + calls.size()) {
            StackFiles later = new StackFiles(stack.folder(), lastSeen.serial() + stride);
            if (stride == 0 || !later.exists()) {
                return false;
            }
            if (mayTakeOver) {
                stack.tryToTakeOver(later);
            }
            if (later.isFree()) {
                return false;
            }
            if (later.runningJob() == stack.serial()) {
                load(later);
            }
            lastSeen = later;
        }
        return true;
    }

    private void load(StackFiles taken) throws IOException {
        firstIndex += calls.size();
        calls = List.of(); // Frees the last stack before the next is read.
        calls = taken.read();
    }

    @SuppressWarnings("NullAway") // It takes the function's nullable type argument for a non-null one.
    private void call(StackFiles.Call call) throws IOException {
        System.setProperty(StackFiles.SEED, Integer.toString(call.seed));
        CallResult.Kind kind = CallResult.Kind.RETURNED;
        byte[] payload;
        long start = System.nanoTime();
        long nanos;
        try {
            RemoteFunction<@Nullable Object, @Nullable Object> called = function();
            Object argument = Serialization.read(call.argument, LOADER);
            start = System.nanoTime();
            Object value = called.apply(argument);
            nanos = System.nanoTime() - start;
            payload = Serialization.of(value);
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
            byte[] bytes = Files.readAllBytes(StackFiles.function(stack.folder()));
            function = (RemoteFunction<@Nullable Object, @Nullable Object>)
                    Objects.requireNonNull(Serialization.read(bytes, LOADER));
        }
        return function;
    }

    private void store(CallResult.Kind kind, long nanos, byte[] payload) throws IOException {
        System.out.flush();
        System.err.flush();
        results.write(
                new CallResult(kind, calls.get(next - firstIndex).seed, nanos, output.length(), payload).toBytes());
        next++;
        stopped = stopsAtError && kind != CallResult.Kind.RETURNED;
    }

    private static byte[] describe(Throwable thrown) throws IOException {
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        byte[] itself;
        try {
            itself = Serialization.of(thrown);
        } catch (IOException | RuntimeException unserializable) {
            itself = new byte[0];
        }
        return Serialization.of(new Object[] {trace.toString(), itself});
    }
}
