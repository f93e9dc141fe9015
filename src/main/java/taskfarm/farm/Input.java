package taskfarm.farm;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import taskfarm.job.Job;

/** What other threads have for the master's step. */
sealed interface Input {
    record Heard(Peer peer, List<Message> messages) implements Input {}

    /** The peer's jobs may still be running for as long as the fence. */
    record Lost(Peer peer, String reason, Duration fence) implements Input {}

    /** These expected hosts will not come, unless they already have. */
    record Absent(List<String> hosts, String reason) implements Input {}

    /** The supplier is called in the step, where it may read the run's state */
    record Added(Supplier<List<Job>> jobs) implements Input {}

    record Halt(int signal, boolean fromBatchSystem) implements Input {}
}
