package taskfarm.batch;

import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.UserError;

/** A batch system's commands, as an environment finds them. */
record Tools(Map<String, String> environment) {
    private static final Duration QUERY_LIMIT = Duration.ofSeconds(15);
    private static final Duration SUBMIT_LIMIT = Duration.ofMinutes(5);

    Tools with(String name, String value) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.put(name, value);
        return new Tools(changed);
    }

    /** Without the variables whose names start with any of these. */
    Tools without(List<String> prefixes) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.keySet().removeIf(name -> prefixes.stream().anyMatch(name::startsWith));
        return new Tools(changed);
    }

    ExternalCommand command(List<String> words) {
        return ExternalCommand.of(words).environment(environment);
    }

    ExternalCommand.Result ask(String... words) {
        return command(List.of(words)).limit(QUERY_LIMIT).run();
    }

    /** Submits a job. The limit is long: a submission that is given up on may have gone through all the same. */
    String submit(List<String> words, String directory, String input, String idPattern) {
        ExternalCommand.Result result =
                command(words).in(directory).input(input).limit(SUBMIT_LIMIT).run();
        Matcher id = Pattern.compile(idPattern, Pattern.MULTILINE).matcher(result.stdout());
        if (result.status() == ExternalCommand.TIMED_OUT || (result.succeeded() && !id.find())) {
            throw new FarmError(words.get(0) + " gave no job id: " + result.complaint()
                    + "; look whether the job is queued before you submit it again");
        }
        if (!result.succeeded()) {
            throw new UserError(words.get(0) + " refused the job: " + result.complaint() + "; check the batch options");
        }
        return id.group(1);
    }

    /** The most frequent of the numbers that a pattern's group finds in a command's output, or 0. */
    int usualCount(String pattern, String... words) {
        Map<Integer, Integer> times = new TreeMap<>();
        Pattern.compile(pattern, Pattern.MULTILINE)
                .matcher(ask(words).stdout())
                .results()
                .map(found -> BatchVariables.number(found.group(1)))
                .filter(count -> count > 0)
                .forEach(count -> times.merge(count, 1, Integer::sum));
        return times.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(0);
    }

    boolean has(String program) {
        for (String folder : environment.getOrDefault("PATH", "").split(":", -1)) {
            if (folder.startsWith("/") && Files.isExecutable(Raw.path(folder + "/" + program))) {
                return true;
            }
        }
        return false;
    }
}
