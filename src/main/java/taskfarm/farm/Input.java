package taskfarm.farm;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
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

    /** What the batch system now gives as the end of the run; null for none. */
    record Ends(@Nullable Instant end) implements Input {}

    /** The question for the end failed, so the last end stands. */
    record EndUnanswered() implements Input {}

    record Halt(int signal, boolean fromBatchSystem) implements Input {}
}
