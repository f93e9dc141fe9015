package taskfarm.batch;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import taskfarm.os.Raw;

/** Requests for tests, in a folder whose name is awkward for every batch system. */
final class Requests {
    static final String AWKWARD_FOLDER = "/50%j 'o\"k' #$x \u00c3\u00a9";

    private Requests() {}

    static BatchRequest of(Path folder, int nodes, List<String> directives, List<String> command) throws IOException {
        String directory = folder + AWKWARD_FOLDER;
        Files.createDirectories(Raw.path(directory));
        return new BatchRequest(
                nodes,
                0,
                NodeNeeds.NONE,
                Duration.ofMinutes(30),
                "",
                "",
                "7 \"up\" #1\ntouch x",
                directives,
                List.of("export GREETING='good day'"),
                directory,
                directory + "/out %x.log",
                command,
                false);
    }

    static String submit(Backend backend, BatchRequest request, String after) {
        return backend.submit(request, request.directory() + "/run/job.sh", after);
    }

    static String output(BatchRequest request) throws IOException {
        return read(Raw.path(request.output()));
    }

    static String read(Path file) throws IOException {
        return Files.exists(file) ? Raw.of(Files.readAllBytes(file)) : "";
    }

    static BatchState.Ended ended(Backend backend, String id) {
        return (BatchState.Ended) patiently().until(() -> backend.state(id), BatchState.Ended.class::isInstance);
    }

    static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(50));
    }
}
