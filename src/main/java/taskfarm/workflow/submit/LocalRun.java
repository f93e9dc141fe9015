package taskfarm.workflow.submit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import taskfarm.job.FarmError;
import taskfarm.job.Threads;
import taskfarm.report.Printable;
import taskfarm.workflow.run.RunPlace;
import taskfarm.workflow.run.RunView;

/** A run whose master is a child of this process. */
final class LocalRun implements StartedRun {
    private static final int PATIENCE_SECONDS = 60;
    private static final int KEPT_LINES = 12;

    private final RunOrder order;
    private final int masterBefore;
    private final Process process;
    private final Thread reader;
    private final Deque<String> lastLines = new ArrayDeque<>();

    LocalRun(RunOrder order, Consumer<String> output) {
        this.order = order;
        this.masterBefore = order.place().requiredFolder().latestWriter();
        ProcessBuilder builder =
                order.command(order.runWords(List.of())).builder().redirectErrorStream(true);
        try {
            process = builder.redirectInput(new File("/dev/null")).start();
        } catch (IOException e) {
            throw new FarmError("can't start " + order.launcher() + " (" + FarmError.reason(e) + ")", e);
        }
        reader = Threads.start("run-output", () -> pass(output));
    }

    @Override
    public OptionalInt poll() {
        return process.isAlive() || reader.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
    }

    @Override
    public synchronized List<String> lines() {
        return lastLines.stream().map(Printable::line).toList();
    }

    @Override
    public String progress() {
        return process.isAlive() ? "Running here" : "Ended with exit status " + process.exitValue();
    }

    @Override
    public Optional<RunView> view() {
        RunPlace place = order.place();
        return place.requiredFolder().latestWriter() > masterBefore
                ? Optional.of(RunView.open(place, event -> {}, warning -> {}))
                : Optional.empty();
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

    private synchronized void keep(String line) {
        lastLines.add(line);
        if (lastLines.size() > KEPT_LINES) {
            lastLines.remove();
        }
    }

    private void pass(Consumer<String> output) {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(process.getInputStream(), ISO_8859_1))) {
            lines.lines().forEach(output.andThen(this::keep));
        } catch (IOException | UncheckedIOException e) {
            output.accept("the rest of the run's output is lost: " + e.getMessage());
        }
    }
}
