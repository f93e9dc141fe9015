package taskfarm.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Needs;
import taskfarm.state.RunState;

class StatusTest {
    private final FakeRun run = new FakeRun();

    @BeforeEach
    void runHalfWay() {
        run.builds = List.of(run.builds.get(0), new Build("fast", "f", "/f", Needs.NONE, 2, 0));
        run.begin().join("n1", 2).jobs(10);
        Attempt first = run.start(1, 1);
        Attempt second = run.start(2, 2, "n1", "fast", 0);
        run.seconds(10).succeed(first).end(second, Cause.TIMEOUT, null, "timed out after 10s", "slow\n", "");
        run.start(3, 1);
        run.start(4, 2);
        run.emit(new Event.Waiting(List.of(new Event.Wait(6, 5, "no host has 4 free cores"))));
    }

    private static JsonNode json(RunStatus status) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        StatusJson.write(status, out);
        return new ObjectMapper().readTree(out.toByteArray());
    }

    private static List<Integer> counts(JsonNode json) {
        return List.of("jobs", "succeeded", "failed", "running", "pending").stream()
                .map(key -> json.required(key).intValue())
                .toList();
    }

    @Test
    void tellsOfALiveRun() throws IOException {
        RunStatus status = run.status(true);
        assertThat(String.join("\n", StatusText.lines(status)))
                .startsWith("Running on head since ")
                .contains("10 jobs: 1 succeeded, 1 timeout, 2 running, 6 pending", "about 35s left, 12.0 jobs/min")
                .contains("6 jobs waiting, from line 5 (d5 job.sh): no host has 4 free cores")
                .containsPattern("\nn1 +2 +2 +64G +0 +2 +1 +1 +up\n")
                .containsPattern("\nfast +x86_64")
                .contains("1 job failed: timed out after 10s", "stderr| slow")
                .doesNotContain(FakeRun.RESUME);
        JsonNode json = json(status);
        assertThat(counts(json)).containsExactly(10, 1, 1, 2, 6);
        assertThat(json.required("live").booleanValue()).isTrue();
        assertThat(json.at("/states/timeout").intValue()).isEqualTo(1);
        assertThat(json.at("/seconds_left").intValue()).isEqualTo(35);
        assertThat(json.at("/waits/0/first_line").intValue()).isEqualTo(5);
        assertThat(json.at("/failures/0/stderr").textValue()).isEqualTo("slow\n");
        assertThat(json.at("/hosts/0/running").intValue()).isEqualTo(2);
    }

    @Test
    void aDeadRunIsNotShownAsLive() throws IOException {
        RunStatus status = run.seconds(3600).status(false);
        assertThat(String.join("\n", StatusText.lines(status)))
                .startsWith("Not running: the master on head died")
                .contains("2 interrupted", "elapsed 10s", FakeRun.RESUME)
                .doesNotContain("about", "waiting", " up\n");
        JsonNode json = json(status);
        assertThat(counts(json)).containsExactly(10, 1, 1, 0, 8);
        assertThat(json.required("live").booleanValue()).isFalse();
        assertThat(json.required("phase").textValue()).isEqualTo("died");
        assertThat(json.required("seconds_left").isNull()).isTrue();
        assertThat(json.required("exit_status").isNull()).isTrue();
    }

    @Test
    void anEndedRunHasItsExitStatus() throws IOException {
        RunStatus status = run.finish(75).status(false);
        assertThat(StatusText.lines(status).get(0)).startsWith("Ended with exit status 75 at ");
        assertThat(json(status).required("exit_status").intValue()).isEqualTo(75);
    }

    @Test
    void aRunWithNoRecordYetIsTold() throws IOException {
        RunStatus status = new RunStatus(new RunState(), Phase.LIVE, run.now);
        assertThat(StatusText.lines(status)).startsWith("Running", "0 jobs");
        assertThat(counts(json(status))).containsOnly(0);
    }

    @Test
    void theBarFitsAnyTerminal() {
        assertThat(Progress.line(run.state, run.now))
                .isEqualTo("2/10 done (20%), 1 failed, 2 running, about 35s left, 12.0 jobs/min, 10s elapsed");
        assertThat(Progress.bar(run.state, run.now, 70))
                .isEqualTo("[##........] 2/10 done (20%), 1 failed, 2 running, about 35s left");
        for (int columns = 4; columns < 200; columns++) {
            assertThat(Progress.bar(run.state, run.now, columns)).hasSizeBetween(1, columns - 1);
        }
    }

    @Test
    void aPoolsIdleDayIsNoPartOfItsRate() {
        FakeRun pool = new FakeRun().begin().join("n1", 1).jobs(1);
        pool.succeed(pool.start(1, 1)).seconds(86_400).jobs(11);

        Attempt attempt = pool.start(2, 1);
        pool.seconds(2).succeed(attempt);

        assertThat(Progress.line(pool.state, pool.now)).contains("about 20s left, 30.0 jobs/min");
    }

    @Test
    void aJobThatOutlastsAllOthersIsMarkedAndEndsTheEstimate() throws IOException {
        FakeRun tail = new FakeRun().begin().join("n1", 2).jobs(16);
        tail.start(16, 2);
        for (int serial = 1; serial <= 15; serial++) {
            Attempt attempt = tail.start(serial, 1);
            tail.seconds(2).succeed(attempt);
        }

        assertThat(String.join("\n", StatusText.lines(tail.status(true))))
                .containsPattern("line 16 \\(d16 job.sh\\) on n1 for 30s  <- far beyond the usual (1\\.9|2)")
                .doesNotContain("about");
        JsonNode json = json(tail.status(true));
        assertThat(json.get("seconds_left").isNull()).isTrue();
        assertThat(json.at("/oldest_running/0/seconds").asInt()).isEqualTo(30);
        assertThat(json.at("/oldest_running/0/log").asText()).isEqualTo("/work/d16/job.sh.slog");
    }

    @Test
    void quickFailuresAloneGiveNoEstimate() {
        FakeRun failing = new FakeRun().begin().join("n1", 1).jobs(9);
        Attempt attempt = failing.start(1, 1);
        failing.seconds(1).fail(attempt, "exit 3").start(2, 1);

        assertThat(RunTiming.timeLeft(failing.state, failing.now)).isNull();
    }

    @Test
    void aWaveOfLongJobsDoesNotFlatterTheTimeLeft() {
        FakeRun waves = new FakeRun().begin().join("n1", 100).jobs(300);
        List<Attempt> firstWave = IntStream.rangeClosed(1, 100)
                .mapToObj(serial -> waves.start(serial, serial))
                .toList();
        waves.seconds(3600);
        for (Attempt attempt : firstWave) {
            waves.seconds(1).succeed(attempt).start(attempt.serial() + 100, attempt.worker());
        }
        assertThat(RunTiming.timeLeft(waves.state, waves.now).toMinutes()).isBetween(60L, 125L);
    }
}
