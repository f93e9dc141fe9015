package taskfarm.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link TaskFarm}. A value that is out of range is an {@link IllegalArgumentException}. */
public final class TaskFarmBuilder {
    private static final long LEAST_HEAP = 8L << 20;

    private final List<String> options = new ArrayList<>();
    private int workers;
    private String backend = "";
    private String remote = "";
    private Duration time = Duration.ZERO;
    private long heap;
    private int stack;
    private @Nullable Long seed;
    private Output output = Output.ON_ERROR;
    private @Nullable Consumer<String> messages;
    private Path folder = Path.of("");

    TaskFarmBuilder() {}

    /**
     * Limits the calls that run at once. The default is this host's CPUs, or whatever a backend grants.
     *
     * @param count at least 1; on this host it holds for the farm, with a backend or a remote for each run
     * @return this builder
     */
    public TaskFarmBuilder workers(int count) {
        require(count >= 1, "workers must be at least 1");
        workers = count;
        return this;
    }

    /**
     * Runs the calls through a batch system, which needs {@link #time} or the option {@code --walltime}.
     *
     * @param name as for {@code scheduler submit --backend}, such as {@code slurm} or {@code pbs}
     * @return this builder
     */
    public TaskFarmBuilder backend(String name) {
        require(!name.isBlank(), "the backend's name is empty");
        backend = name;
        return this;
    }

    /**
     * Runs the calls on another host's batch system, which is detected unless {@link #backend} names it. The class
     * path is copied there through ssh, and nothing else is.
     *
     * @param address {@code [USER@]HOST:DIR}; the farm's private folders are made in DIR
     * @return this builder
     */
    public TaskFarmBuilder remote(String address) {
        require(address.indexOf(':') > 0, "a remote is [USER@]HOST:DIR, not " + address);
        remote = address;
        return this;
    }

    /**
     * Says how long a call is expected to take, which sizes the stacks and the batch job. It is no limit.
     *
     * @param perCall above zero, and at most a year
     * @return this builder
     */
    public TaskFarmBuilder time(Duration perCall) {
        require(
                perCall.compareTo(Duration.ZERO) > 0 && perCall.compareTo(Duration.ofDays(366)) <= 0,
                "time must be above zero and at most a year");
        time = perCall;
        return this;
    }

    /**
     * Says how much heap a call needs, and gives it no more. Its job asks for that and for the JVM's own memory.
     *
     * @param bytes at least 8 MiB
     * @return this builder
     */
    public TaskFarmBuilder memory(long bytes) {
        require(bytes >= LEAST_HEAP && bytes < 1L << 48, "memory is in bytes, from 8 MiB to 256 TiB");
        heap = bytes;
        return this;
    }

    /**
     * Sets how many calls run one after another in a JVM, at most. By default a JVM takes on more calls
     * until it has worked for about ten seconds.
     *
     * @param calls at least 1
     * @return this builder
     */
    public TaskFarmBuilder stack(int calls) {
        require(calls >= 1, "stack must be at least 1");
        stack = calls;
        return this;
    }

    /**
     * Makes the calls' {@linkplain TaskFarm#seed() seeds} repeatable: the n-th call that a farm is given gets the same
     * seed under the same key. By default a key is drawn.
     *
     * @param key any number
     * @return this builder
     */
    public TaskFarmBuilder seed(long key) {
        seed = key;
        return this;
    }

    /**
     * Chooses whose output is shown. The default is {@link Output#ON_ERROR}.
     *
     * @param when always, never or on error
     * @return this builder
     */
    public TaskFarmBuilder output(Output when) {
        output = Objects.requireNonNull(when);
        return this;
    }

    /**
     * Redirects the calls' output and the farm's warnings. By default they go to the {@link System.Logger} named
     * {@code taskfarm.api}, and so to stderr.
     *
     * @param receiver is given one whole message at a time, on one of the farm's threads
     * @return this builder
     */
    public TaskFarmBuilder messages(Consumer<String> receiver) {
        messages = Objects.requireNonNull(receiver);
        return this;
    }

    /**
     * Chooses where the farm makes its private folder. The default is the working directory.
     *
     * @param parent a directory that exists, and that a backend's hosts can see
     * @return this builder
     */
    public TaskFarmBuilder folder(Path parent) {
        folder = Objects.requireNonNull(parent);
        return this;
    }

    /**
     * Adds options of {@code scheduler} or, with a backend or a remote, of {@code scheduler submit}. A job is a stack
     * of calls. A mistake in them fails the calls with the command's message.
     *
     * @param words such as {@code "--queue", "short", "--cores", "4"}
     * @return this builder
     */
    public TaskFarmBuilder options(String... words) {
        options.addAll(List.of(words));
        return this;
    }

    /**
     * Makes the farm. Nothing runs until it is given calls.
     *
     * @return a farm, to be closed
     * @throws java.io.UncheckedIOException if its private folder can't be made
     * @throws IllegalStateException if {@code scheduler.jar} is not in its distribution, and the system property
     *     {@code scheduler.home} names none
     */
    public TaskFarm open() {
        return new TaskFarm(new FarmSettings(
                workers,
                backend,
                remote,
                time,
                heap,
                stack,
                seed == null ? ThreadLocalRandom.current().nextLong() : seed,
                new Messages(output, messages),
                folder.toAbsolutePath(),
                List.copyOf(options)));
    }

    private static void require(boolean met, String message) {
        if (!met) {
            throw new IllegalArgumentException(message);
        }
    }
}
