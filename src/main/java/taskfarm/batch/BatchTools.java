package taskfarm.batch;

import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** Runs a batch system's commands in a given environment, whose PATH finds them. */
record BatchTools(Map<String, String> environment) {
    /** The remedy where the end of the allocation can't be learned. */
    static final String GIVE_WALLTIME = "give --walltime, or jobs will be cut off at the end of the allocation";

    private static final Duration QUERY_LIMIT = Duration.ofSeconds(15);
    private static final Duration SUBMIT_LIMIT = Duration.ofMinutes(5);

    BatchTools with(String name, String value) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.put(name, value);
        return new BatchTools(changed);
    }

    /** Without the variables whose names start with any of these. */
    BatchTools without(List<String> prefixes) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.keySet().removeIf(name -> prefixes.stream().anyMatch(name::startsWith));
        return new BatchTools(changed);
    }

    ExternalCommand command(List<String> words) {
        return ExternalCommand.of(words).environment(environment);
    }

    ExternalCommand.Result query(String... words) {
        return command(List.of(words)).limit(QUERY_LIMIT).run();
    }

    /** Returns the stdout of a query that must succeed. A failure is an error that quotes the command's message. */
    String queryOrFail(String remedy, String... words) {
        return stdoutOrFail(query(words), words[0], remedy);
    }

    static String stdoutOrFail(ExternalCommand.Result result, String program, String remedy) {
        if (!result.succeeded()) {
            throw new UserError(program + " failed: " + failureMessage(result) + "; " + remedy);
        }
        return result.stdout();
    }

    /** Submits a job. The limit is long: a submission that is given up on may have gone through all the same. */
    String submit(List<String> words, String directory, String input, String idPattern) {
        ExternalCommand.Result result =
                command(words).in(directory).input(input).limit(SUBMIT_LIMIT).run();
        Matcher id = Pattern.compile(idPattern, Pattern.MULTILINE).matcher(result.stdout());
        if (result.status() == ExternalCommand.TIMED_OUT || (result.succeeded() && !id.find())) {
            throw new FarmError(words.get(0) + " gave no job id: " + failureMessage(result)
                    + "; look whether the job is queued before you submit it again");
        }
        if (!result.succeeded()) {
            throw new UserError(
                    words.get(0) + " refused the job: " + failureMessage(result) + "; check the batch options");
        }
        return id.group(1);
    }

    /** Whether a cancel command has worked. It fails for a job that has already ended, which counts as success here. */
    static boolean cancelled(ExternalCommand.Result result, Backend backend, String id, Notices notices) {
        if (result.succeeded() || backend.state(id) instanceof BatchState.Ended) {
            return true;
        }
        notices.warn("can't cancel job " + id + ": " + failureMessage(result));
        return false;
    }

    /** Empty where the command has succeeded. */
    static String refusal(ExternalCommand.Result result) {
        return result.succeeded() ? "" : failureMessage(result);
    }

    /** A site's submission filter may give its reason on stdout, while the command itself complains on stderr. */
    private static String failureMessage(ExternalCommand.Result result) {
        return new ExternalCommand.Result(result.status(), "", result.stdout() + "\n" + result.stderr()).complaint();
    }

    /**
     * The kinds among the nodes that a command lists.
     *
     * @param example a directive that asks for CPUs, with which the user can do without this answer
     * @param reader gives one entry for each node in the command's output
     */
    List<NodeKind> nodeKinds(String example, Function<String, List<NodeKind>> reader, String... words) {
        String remedy = "ask for the CPUs yourself, as in --batch-option '" + example + "'";
        List<NodeKind> kinds = NodeKind.group(reader.apply(queryOrFail(remedy, words)));
        if (kinds.isEmpty()) {
            throw new UserError(String.join(" ", words) + " lists no node's CPUs; " + remedy);
        }
        return kinds;
    }

    boolean isOnPath(String program) {
        return !find(program).equals(program);
    }

    /** The program's absolute name, or the name as it is where PATH lacks it. */
    String find(String program) {
        for (String folder : environment.getOrDefault("PATH", "").split(":", -1)) {
            if (folder.startsWith("/") && Files.isExecutable(Raw.path(folder + "/" + program))) {
                return folder + "/" + program;
            }
        }
        return program;
    }
}
