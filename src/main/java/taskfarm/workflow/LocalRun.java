package taskfarm.workflow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;

/** A run whose master is a child of this process. */
final class LocalRun implements StartedRun {
    private static final int PATIENCE_SECONDS = 60;

    private final RunOrder order;
    private final int masterBefore;
    private final Process process;
    private final Thread reader;
    private @Nullable RunView view;

    /** @param output null to share this process's stdout and stderr */
    LocalRun(RunOrder order, @Nullable Consumer<String> output) {
        this.order = order;
        this.masterBefore = order.place().requiredFolder().latestWriter();
        ProcessBuilder builder = order.command(order.runWords()).builder();
        builder = output == null ? builder.inheritIO() : builder.redirectErrorStream(true);
        try {
            process = builder.redirectInput(new File("/dev/null")).start();
        } catch (IOException e) {
            throw new FarmError("can't start " + order.launcher() + " (" + FarmError.reason(e) + ")", e);
        }
        reader = new Thread(() -> pass(output == null ? line -> {} : output), "run-output");
        reader.setDaemon(true);
        reader.start();
    }

    @Override
    public OptionalInt poll() {
        return process.isAlive() || reader.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
    }

    @Override
    public int await() throws InterruptedException {
        int status = process.waitFor();
        reader.join();
        return status;
    }

    @Override
    public String progress() {
        return process.isAlive() ? "Running here" : "Ended with exit status " + process.exitValue();
    }

    @Override
    public Optional<RunView> view() {
        RunPlace place = order.place();
        if (view != null) {
            view.refresh();
        } else if (place.requiredFolder().latestWriter() > masterBefore) {
            view = RunView.open(place.requiredFolder(), place.jobFolder(), event -> {}, warning -> {});
        }
        return Optional.ofNullable(view);
    }

    @Override
    public void cancel() {
        // Process.destroy would close the pipe too, and lose the closing summary.
        process.toHandle().destroy();
        try {
            process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void pass(Consumer<String> output) {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(process.getInputStream(), ISO_8859_1))) {
            lines.lines().forEach(output);
        } catch (IOException | UncheckedIOException e) {
            output.accept("the rest of the run's output is lost: " + e.getMessage());
        }
    }
}
