package taskfarm.api;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import taskfarm.job.Raw;
import taskfarm.job.Shell;
import taskfarm.workflow.CallStack;

/** The calls that are left, as a job file with a line for each stack. */
final class Round {
    static final String JOB_FILE = "jobs.txt";
    private static final String STACKS = "stacks";
    private static final String SCRIPT = "stack.sh";

    private final Settings settings;
    private final Calls<?> calls;
    private final Path folder;
    private final List<Stack> stacks = new ArrayList<>();

    record Stack(int serial, CallStack files, List<Pending<?>> calls) {}

    Round(Settings settings, Calls<?> calls, Path folder) {
        this.settings = settings;
        this.calls = calls;
        this.folder = folder;
        List<Pending<?>> left = calls.left();
        for (int serial = 1; serial <= settings.stacks(left.size()); serial++) {
            CallStack files = new CallStack(folder.resolve(STACKS), Integer.toString(serial));
            stacks.add(new Stack(serial, files, new ArrayList<>()));
        }
        // Dealt like cards, since neighbours in a list tend to take equally long.
        for (int i = 0; i < left.size(); i++) {
            stacks.get(i % stacks.size()).calls.add(left.get(i));
        }
    }

    List<Stack> stacks() {
        return stacks;
    }

    /** Returns the raw arguments that each job's bash gets before the name of its stack. */
    List<String> write() throws IOException {
        Path shared = Files.createDirectory(folder.resolve(STACKS));
        Files.write(CallStack.function(shared), calls.function);
        try (InputStream script = Objects.requireNonNull(Round.class.getResourceAsStream(SCRIPT))) {
            Files.copy(script, shared.resolve(SCRIPT));
        }
        Files.write(shared.resolve("variables"), Raw.bytes(variables()));
        StringBuilder jobs = new StringBuilder();
        for (Stack stack : stacks) {
            stack.files.write(stack.calls.stream().map(pending -> pending.call).toList());
            jobs.append(STACKS + " " + stack.files.name() + settings.needs(stack.calls.size()) + "\n");
        }
        Files.writeString(folder.resolve(JOB_FILE), jobs);
        return List.of(SCRIPT);
    }

    /** In a file, since braces in an argument would be placeholders. */
    private String variables() throws IOException {
        ClassPath classes = ClassPath.of(calls.loader);
        boolean remote = settings.isRemote();
        return variable("java", remote ? "" : Raw.of(Path.of(System.getProperty("java.home"), "bin", "java")))
                + variable("directory", remote ? "." : Raw.of(Path.of("").toAbsolutePath()))
                + variable("classpath", remote ? classes.copyInto(folder, "..") : classes.asItIs())
                + variable("mode", calls.stopsAtError ? "stop" : "collect")
                + variable("heap", settings.heap() == 0 ? "" : (settings.heap() >> 10) + "k");
    }

    private static String variable(String name, String value) {
        return "stack_" + name + "=" + Shell.quote(value) + "\n";
    }

    /** @param workers 0 for no limit */
    List<String> options(int workers) {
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
