package taskfarm.api;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.workflow.call.StackFiles;

/** Divides the unfinished calls into stacks, and writes the input of one run: a job file with a line for each stack. */
final class StackedCalls {
    static final String JOB_FILE = "jobs.txt";
    private static final String STACKS = "stacks";
    private static final String SCRIPT = "stack.sh";

    private final FarmSettings settings;
    private final CallGroup<?> calls;
    private final Path folder;
    private final int workers;
    private final List<Stack> stacks = new ArrayList<>();

    record Stack(StackFiles files, List<CallFuture<?>> calls) {}

    /** @param workers 0 for no limit */
    StackedCalls(FarmSettings settings, CallGroup<?> calls, Path folder, int workers) {
        this.settings = settings;
        this.calls = calls;
        this.folder = folder;
        this.workers = workers;
        List<CallFuture<?>> left = calls.unfinished();
        for (int serial = 1; serial <= settings.stacks(left.size()); serial++) {
            StackFiles files = new StackFiles(folder.resolve(STACKS), serial);
            stacks.add(new Stack(files, new ArrayList<>()));
        }
        // Round-robin, since neighbours in a list tend to take equally long.
        for (int i = 0; i < left.size(); i++) {
            stacks.get(i % stacks.size()).calls.add(left.get(i));
        }
    }

    /** After the run: each job that had calls to run, with those of the stacks that it took over behind its own. */
    Collection<Stack> byRunningJob() throws IOException {
        Map<Integer, Stack> byJob = new TreeMap<>();
        for (Stack stack : stacks) {
            byJob.computeIfAbsent(
                            stack.files.runningJob(), job -> new Stack(stacks.get(job - 1).files, new ArrayList<>()))
                    .calls
                    .addAll(stack.calls);
        }
        return byJob.values();
    }

    /** Returns the raw arguments that each job's bash gets before the name of its stack. */
    List<String> write() throws IOException {
        Path shared = Files.createDirectory(folder.resolve(STACKS));
        Files.write(StackFiles.function(shared), calls.function);
        try (InputStream script = Objects.requireNonNull(StackedCalls.class.getResourceAsStream(SCRIPT))) {
            Files.copy(script, shared.resolve(SCRIPT));
        }
        Files.write(shared.resolve("variables"), Raw.bytes(variables()));
        StringBuilder jobs = new StringBuilder();
        for (Stack stack : stacks) {
            stack.files.write(stack.calls.stream().map(pending -> pending.call).toList());
            jobs.append(STACKS + " " + stack.files.serial() + settings.needs(stack.calls.size()) + "\n");
        }
        Files.writeString(folder.resolve(JOB_FILE), jobs);
        return List.of(SCRIPT);
    }

    /**
     * The settings of {@code stack.sh}. They go in a file, since the farm would take braces in an argument for
     * placeholders.
     */
    private String variables() throws IOException {
        ClassPath classes = ClassPath.of(calls.loader);
        boolean remote = settings.isRemote();
        return variable("java", remote ? "" : Raw.of(Path.of(System.getProperty("java.home"), "bin", "java")))
                + variable("directory", remote ? "." : Raw.of(Path.of("").toAbsolutePath()))
                + variable("classpath", remote ? classes.copyInto(folder, "..") : classes.joined())
                + variable("mode", calls.stopsAtError ? "stop" : "collect")
                + variable("stride", Integer.toString(settings.stride(workers)))
                + variable("heap", settings.heap() == 0 ? "" : (settings.heap() >> 10) + "k");
    }

    private static String variable(String name, String value) {
        return "stack_" + name + "=" + Shell.quote(value) + "\n";
    }

    List<String> options() {
        List<String> words = new ArrayList<>(List.of("/bin/bash", "-nostdout", "--quiet"));
        if (!calls.stopsAtError) {
            words.add("--keep-going");
        }
        if (workers > 0) {
            words.addAll(List.of("-j", Integer.toString(workers)));
        }
        return words;
    }
}
