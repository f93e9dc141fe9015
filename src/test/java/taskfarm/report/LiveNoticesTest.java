package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.os.Notices;

class LiveNoticesTest {
    private final FakeRun run = new FakeRun();
    private final List<String> said = new ArrayList<>();

    @BeforeEach
    void listen() {
        run.listeners.add(new LiveNotices(run.state, "jobs.txt", Notices.asLines(said::add))::on);
    }

    @Test
    void namesAndReasonsCannotSteerTheTerminal() {
        run.begin().join("n1", 1).job("\033]0;title\007d\033[2J", "job.sh");

        run.fail(run.start(1, 1), "no\rfile").emit(new Event.Left(run.now, 1, "\033[31mgone"));

        assertThat(said).containsExactly("jobs.txt:1: `d job.sh` failed: no file", "warning: lost host n1: gone");
    }

    @Test
    void aFloodOfFailuresIsCutShortOnce() {
        run.begin().jobs(200);

        for (int serial = 1; serial <= 200; serial++) {
            run.fail(run.start(serial, 1), "exit 3");
        }

        assertThat(said).hasSize(51).last().asString().startsWith("further failures are not shown");
    }
}
