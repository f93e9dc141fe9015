package taskfarm.api;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import taskfarm.workflow.call.StackFiles;

/**
 * Runs Java calls as jobs of the farm, in other JVMs that have this one's class path.
 *
 * <pre>{@code
 * try (TaskFarm farm = TaskFarm.builder().backend("slurm").time(Duration.ofMinutes(5)).open()) {
 *     List<Double> energies = farm.map(Model::energy, temperatures);
 * }
 * }</pre>
 *
 * <p>Each {@code map}, {@code mapAll} and {@code submit} is one run, and with a backend one batch job. Calls that are
 * stacked share a JVM, its static fields and one copy of the function. A call whose host is lost runs again. Any
 * thread may use a farm.
 */
public final class TaskFarm implements AutoCloseable {
    private final ActiveCalls active;

    TaskFarm(FarmSettings settings) {
        this.active = new ActiveCalls(settings);
    }

    /**
     * Begins a farm's settings.
     *
     * @return a builder for a farm on this host, with a worker for each CPU
     */
    public static TaskFarmBuilder builder() {
        return new TaskFarmBuilder();
    }

    /**
     * Gives a running call its own seed. It differs from that of the farm's other calls, whatever the stacking.
     *
     * @return a number from 1 to 900,000,000
     * @throws IllegalStateException outside a call's JVM
     * @see TaskFarmBuilder#seed
     */
    public static int seed() {
        Integer seed = Integer.getInteger(StackFiles.SEED);
        if (seed == null) {
            throw new IllegalStateException("only a call has a seed; ask for it inside the function");
        }
        return seed;
    }

    /**
     * Calls the function for each argument, and stops all the calls at the first error.
     *
     * @param <T> the arguments' type
     * @param <R> the results' type
     * @param function what to call
     * @param arguments one for each call; they may be null
     * @return the results, in the order of the arguments
     * @throws CallException for the first call in the list among those that failed
     * @throws InterruptedException if this thread is interrupted, which cancels the calls
     * @throws java.util.concurrent.CancellationException if the farm is closed meanwhile
     * @throws IllegalArgumentException if the function or an argument can't be serialized; nothing was run
     * @throws IllegalStateException if the farm is closed
     */
    public <T extends @Nullable Object, R extends @Nullable Object> List<R> map(
            RemoteFunction<? super T, ? extends R> function, List<? extends T> arguments)
            throws CallException, InterruptedException {
        CallGroup<R> calls = active.start(function, function, arguments, true, null);
        calls.await();
        return calls.values();
    }

    /**
     * Calls the function for each argument, and waits for all the outcomes. A call that fails, even by ending its JVM,
     * costs no other its result.
     *
     * @param <T> the arguments' type
     * @param <R> the results' type
     * @param function what to call
     * @param arguments one for each call; they may be null
     * @return futures that are done, in the order of the arguments; {@code get} throws a {@link CallException} for a
     *     call that failed
     * @throws InterruptedException if this thread is interrupted, which cancels the calls
     * @throws IllegalArgumentException if the function or an argument can't be serialized; nothing was run
     * @throws IllegalStateException if the farm is closed
     */
    public <T extends @Nullable Object, R extends @Nullable Object> List<Future<R>> mapAll(
            RemoteFunction<? super T, ? extends R> function, List<? extends T> arguments) throws InterruptedException {
        CallGroup<R> calls = active.start(function, function, arguments, false, null);
        calls.await();
        return calls.futures();
    }

    /**
     * Starts one call, which waits for a worker for as long as it takes.
     *
     * @param <R> the result's type
     * @param call what to call
     * @return at once; {@code get} throws a {@link CallException} if the call fails, and {@code cancel} stops it even
     *     while it runs
     * @throws IllegalArgumentException if the call can't be serialized
     * @throws IllegalStateException if the farm is closed
     */
    public <R extends @Nullable Object> Future<R> submit(RemoteCall<R> call) {
        return start(call, null);
    }

    /**
     * Starts one call, as {@link #submit(RemoteCall)} does, unless no worker is free for it in time. It is then
     * withdrawn, and fails with a {@link java.util.concurrent.TimeoutException} as the cause.
     *
     * @param <R> the result's type
     * @param call what to call
     * @param waitForWorker how long it may wait behind this farm's other calls, or in a batch system's queue; this is
     *     no limit on how long it runs
     * @return at once
     * @throws IllegalArgumentException if the call can't be serialized, or the wait is negative
     * @throws IllegalStateException if the farm is closed
     */
    public <R extends @Nullable Object> Future<R> submit(RemoteCall<R> call, Duration waitForWorker) {
        if (waitForWorker.isNegative()) {
            throw new IllegalArgumentException("waitForWorker is negative: " + waitForWorker);
        }
        return start(call, waitForWorker);
    }

    /**
     * Cancels the calls that are left, waits until they have stopped, and removes the farm's files. A JVM that exits
     * does this by itself. A second call does nothing.
     */
    @Override
    public void close() {
        active.close();
    }

    private <R extends @Nullable Object> Future<R> start(RemoteCall<R> call, @Nullable Duration waitForWorker) {
        Objects.requireNonNull(call);
        RemoteFunction<Integer, R> function = unused -> call.call();
        CallGroup<R> calls = active.start(function, call, List.of(0), false, waitForWorker);
        return calls.futures().get(0);
    }
}
