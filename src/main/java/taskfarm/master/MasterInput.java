package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.protocol.Message;

/** The one way into the master: what other threads post for its step. */
sealed interface MasterInput {
    record Heard(AgentConnection agent, List<Message> messages) implements MasterInput {}

    /** The fence is the time for which the agent's jobs may still be running. */
    record Lost(AgentConnection agent, String reason, Duration fence) implements MasterInput {}

    record Disconnected(AgentConnection agent, String reason) implements MasterInput {}

    /** Under {@code --allocations}, the master is to leave the run to another at once. */
    record HandOver() implements MasterInput {}

    /** These expected hosts will not come, unless they already have. */
    record Absent(List<String> hosts, String reason) implements MasterInput {}

    /** A user's request, or added lines: {@code action} is called in the step, and {@code stored} once its events are in the journal. */
    record Order(Consumer<Instant> action, Runnable stored) implements MasterInput {}

    /** What the batch system now gives as the end of the run; null for none. */
    record NewEnd(@Nullable Instant end) implements MasterInput {}

    /** The question for the end failed, so the last end stands. */
    record EndUnanswered() implements MasterInput {}

    record Halt(int signal, boolean fromBatchSystem) implements MasterInput {}
}
