package taskfarm.batch;

import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.job.Raw;

/** A batch system's commands, as an environment finds them. */
record Tools(Map<String, String> environment) {
    private static final Duration QUERY_LIMIT = Duration.ofSeconds(15);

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

    boolean has(String program) {
        for (String folder : environment.getOrDefault("PATH", "").split(":", -1)) {
            if (folder.startsWith("/") && Files.isExecutable(Raw.path(folder + "/" + program))) {
                return true;
            }
        }
        return false;
    }
}
