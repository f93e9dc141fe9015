package taskfarm.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.client.RunView;
import taskfarm.job.Outcome;
import taskfarm.os.Raw;
import taskfarm.os.Signal;
import taskfarm.state.JobRecord;
import taskfarm.workflow.call.CallResult;
import taskfarm.workflow.call.Serialization;

/** Reads the stacks of a run that is over, and gives each call its outcome. */
final class ResultCollector {
    private static final int OUTPUT_IN_REASON = 2048;

    private final Messages messages;
    private final CallGroup<?> calls;
    private final Optional<RunView> view;
    private final List<Ended> ended = new ArrayList<>();
    private final List<CallFuture<?>> neverRun = new ArrayList<>();
    private long work;
    private long longestStack;

    private record Ended(
            CallFuture<?> call,
            @Nullable Object value,
            @Nullable Throwable failure,
            Path output,
            long from,
            long to) {}

    ResultCollector(Messages messages, CallGroup<?> calls, Optional<RunView> view) {
        this.messages = messages;
        this.calls = calls;
        this.view = view;
    }

    /** Warns if the overhead, which is the time that the run took beyond what its calls needed, exceeds their work. */
    void warnOfOverhead(Duration elapsed, int workers) {
        if (neverRun.isEmpty() && ended.stream().allMatch(call -> call.failure == null)) {
            long needed = Math.max(longestStack, workers == 0 ? 0 : work / workers);
            messages.warnOfOverhead(elapsed.minusNanos(needed), Duration.ofNanos(work));
        }
    }

    /**
     * Completes the calls' futures. It leaves open only the calls that an error stopped, and those that follow a call
     * which killed its job.
     */
    void completeCalls(Supplier<String> whyOthersNeverRan) throws IOException {
        ended.sort(Comparator.comparingInt(end -> end.call.index));
        for (Ended end : ended) {
            messages.show(end.call.index, end.failure != null, end.output, end.from, end.to);
            if (end.failure == null) {
                end.call.succeed(end.value);
            } else {
                end.call.fail(end.failure);
            }
        }
        if (!neverRun.isEmpty() && !(calls.stopsAtError && calls.anyFailed())) {
            IOException cause = new IOException(whyOthersNeverRan.get());
            neverRun.forEach(call -> call.fail(cause));
        }
    }

    void read(StackedCalls.Stack stack) throws IOException {
        Path output = stack.files().output();
        List<CallResult> results = new ArrayList<>();
        if (FarmWorkspace.isOwnFile(stack.files().results())) {
            CallResult.read(stack.files().results(), results::add);
        }
        int count = Math.min(results.size(), stack.calls().size());
        long from = 0;
        long stackWork = 0;
        for (int i = 0; i < count; i++) {
            CallResult result = results.get(i);
            if (result.seed != stack.calls().get(i).call.seed) {
                throw new IOException(stack.files().results() + " holds another call's result, so none is used");
            }
            ended.add(decode(stack.calls().get(i), result, output, from));
            from = result.outputEnd;
            stackWork += result.nanos;
        }
        work += stackWork;
        longestStack = Math.max(longestStack, stackWork);
        boolean stopped = calls.stopsAtError && count > 0 && results.get(count - 1).kind != CallResult.Kind.RETURNED;
        if (count < stack.calls().size() && !stopped) {
            handleMissingResults(
                    stack, stack.calls().subList(count, stack.calls().size()), from);
        }
    }

    private void handleMissingResults(StackedCalls.Stack stack, List<CallFuture<?>> rest, long from)
            throws IOException {
        Optional<JobRecord> job = view.map(run -> run.state().find(stack.files().serial()));
        String reason = job.map(JobRecord::outcome)
                .map(Outcome::reason)
                .map(Raw::toText)
                .orElse("");
        Path output = stack.files().output();
        long to = Files.exists(output) ? Files.size(output) : from;
        if (job.isEmpty() || !job.get().state().isFailure()) {
            neverRun.addAll(rest);
        } else if (Files.exists(stack.files().startedMarker())) {
            ended.add(new Ended(rest.get(0), null, new IOException("its job was ended: " + reason), output, from, to));
        } else {
            IOException cause = new IOException("its JVM did not start (" + reason + "): "
                    + Messages.text(output, Math.max(from, to - OUTPUT_IN_REASON), Math.max(from, to)));
            rest.forEach(call -> ended.add(new Ended(call, null, cause, output, 0, 0)));
        }
    }

    private Ended decode(CallFuture<?> call, CallResult result, Path output, long from) {
        Object value = null;
        Throwable failure = null;
        try {
            switch (result.kind) {
                case RETURNED -> value = Serialization.read(result.payload, calls.loader);
                case THREW -> failure = thrown(result.payload);
                case DIED -> failure = died(Integer.parseInt(Raw.of(result.payload)));
            }
        } catch (IOException | ClassNotFoundException | RuntimeException | LinkageError | StackOverflowError e) {
            failure = new IOException("its result can't be deserialized here: " + e, e);
        }
        return new Ended(call, value, failure, output, from, result.outputEnd);
    }

    private Throwable thrown(byte[] payload) throws IOException, ClassNotFoundException {
        Object[] parts = (Object[]) Objects.requireNonNull(Serialization.read(payload, calls.loader));
        try {
            return (Throwable) Objects.requireNonNull(Serialization.read((byte[]) parts[1], calls.loader));
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            return new IOException("it threw an exception that can't be serialized: " + parts[0]);
        }
    }

    private static Throwable died(int status) {
        String signal = status > 128 ? ", as SIG" + Signal.name(status - 128) + " gives" : "";
        return new IOException("its JVM ended in mid-call, with status " + status + signal);
    }
}
