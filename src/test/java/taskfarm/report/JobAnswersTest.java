package taskfarm.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import taskfarm.client.RunStatus;
import taskfarm.input.Settings;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.state.JobRecord;

class JobAnswersTest {
    private final FakeRun run = new FakeRun().begin();

    @Test
    @Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void answersManyJobsThatWereLeftWaitingWithoutAGraphForEach() throws IOException {
        int jobs = 20_000;
        list("name", "first");
        while (run.state.jobs() < jobs) {
            list("after", "first");
        }
        RunStatus status = run.finish(75).status(false);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        JobAnswers answers = new JobAnswers(out, warning -> {});

        for (JobRecord job : run.state.inFileOrder()) {
            answers.leave(job.job().serial() - 1, job.job().line(), job, status);
        }
        answers.flush();

        assertThat(out.toString(UTF_8).lines())
                .hasSize(jobs)
                .last()
                .asString()
                .startsWith("{\"index\":19999,\"line\":20000,")
                .contains("\"state\":\"pending\"", "\"reason\":\"no run is live (Ended with exit status 75");
    }

    private void list(String key, String value) {
        Settings settings = new Settings(Needs.NONE);
        settings.set(key, value);
        int serial = run.state.lastSerial() + 1;
        run.emit(
                new Event.Listed(new Job(serial, serial, "d", "in" + serial, List.of(), settings.needs(), "d", "", 0)));
    }
}
