package taskfarm.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import taskfarm.os.Signal;
import taskfarm.process.SystemPlatform;

class InputQueueTest {
    @Test
    void onlyABatchSystemsSignalOvertakesTheBacklog() {
        InputQueue inbox = new InputQueue(SystemPlatform.INSTANCE);
        MasterInput backlog = new MasterInput.Absent(List.of("n1"), "late");
        MasterInput cancel = new MasterInput.Halt(Signal.TERM, false);
        MasterInput timeIsUp = new MasterInput.Halt(Signal.TERM, true);

        List.of(backlog, cancel, timeIsUp).forEach(inbox::post);

        assertThat(Stream.generate(inbox::poll).limit(4)).containsExactly(timeIsUp, backlog, cancel, null);
    }
}
