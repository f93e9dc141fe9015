package taskfarm.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.os.Signal;
import taskfarm.process.SystemPlatform;

class InputQueueTest {
    private final MasterInput backlog = new MasterInput.Absent(List.of("n1"), "late");
    private final List<MasterInput> taken = new ArrayList<>();
    private final InputQueue inbox = new InputQueue(SystemPlatform.INSTANCE, this::takeOne);

    private boolean takeOne() {
        MasterInput input = inbox.poll();
        return input != null && taken.add(input);
    }

    @Test
    void onlyABatchSystemsSignalOvertakesTheBacklog() {
        MasterInput cancel = new MasterInput.Halt(Signal.TERM, false);
        MasterInput timeIsUp = new MasterInput.Halt(Signal.TERM, true);
        List.of(backlog, cancel, timeIsUp).forEach(inbox::post);

        inbox.serve(Duration.ZERO);

        assertThat(taken).containsExactly(timeIsUp, backlog, cancel);
    }

    @Test
    void aWorkerTakesNoStepBeforeTheMastersFirstOrAfterItsLast() {
        inbox.stepAfter(() -> inbox.post(backlog));
        assertThat(taken).isEmpty();

        inbox.serve(Duration.ZERO);
        inbox.stepAfter(() -> inbox.post(backlog));

        assertThat(taken).hasSize(1);
    }
}
