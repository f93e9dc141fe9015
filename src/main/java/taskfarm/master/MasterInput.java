package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.protocol.Message;

/** What other threads have for the master's step. */
sealed interface MasterInput {
    record Heard(AgentConnection agent, List<Message> messages) implements MasterInput {}

    /** The peer's jobs may still be running for as long as the fence. */
    record Lost(AgentConnection agent, String reason, Duration fence) implements MasterInput {}

    /** These expected hosts will not come, unless they already have. */
    record Absent(List<String> hosts, String reason) implements MasterInput {}

    /** The supplier is called in the step, where it may read the run's state */
    record Added(Supplier<List<Job>> jobs) implements MasterInput {}

    /** What the batch system now gives as the end of the run; null for none. */
    record Ends(@Nullable Instant end) implements MasterInput {}

    /** The question for the end failed, so the last end stands. */
    record EndUnanswered() implements MasterInput {}

    record Halt(int signal, boolean fromBatchSystem) implements MasterInput {}
}
