package taskfarm.farm;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.job.Signal;
import taskfarm.process.SystemPlatform;

class InboxTest {
    private final Input backlog = new Input.Absent(List.of("n1"), "late");
    private final List<Input> taken = new ArrayList<>();
    private final Inbox inbox = new Inbox(SystemPlatform.INSTANCE, this::takeOne);

    private boolean takeOne() {
        Input input = inbox.poll();
        return input != null && taken.add(input);
    }

    @Test
    void onlyABatchSystemsSignalOvertakesTheBacklog() {
        Input cancel = new Input.Halt(Signal.TERM, false);
        Input timeIsUp = new Input.Halt(Signal.TERM, true);
        List.of(backlog, cancel, timeIsUp).forEach(inbox::post);

        inbox.serve(Duration.ZERO);

        assertThat(taken).containsExactly(timeIsUp, backlog, cancel);
    }

    @Test
    void aWorkerTakesNoStepBeforeTheMastersFirstOrAfterItsLast() {
        inbox.deliver(backlog);
        assertThat(taken).isEmpty();

        inbox.serve(Duration.ZERO);
        inbox.deliver(backlog);

        assertThat(taken).hasSize(1);
    }
}
