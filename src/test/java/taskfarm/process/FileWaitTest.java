package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import taskfarm.job.Cause;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Outcome;
import taskfarm.os.Signal;

class FileWaitTest extends SupervisedTest {
    private static final Duration BRIEF = Duration.ofMillis(100);

    @Test
    void aNamedPipeAsStdinEndsInATimeoutAndTheWorkerGoesOn() throws Exception {
        run(bash("mkfifo job; echo earlier"));
        JobBuilder job = bash("touch ran");
        job.fileIsStdin = true;
        job.timeout = BRIEF;
        Worker worker = worker(ENDLESS_GRACE);

        assertThat(worker.run(job)).as("what the thread gets once it is free").isNull();

        assertThat(worker.replacement.get().cause()).isEqualTo(Cause.TIMEOUT);
        assertThat(worker.replacement.get().reason())
                .startsWith("timed out after 0.10s waiting for the file for stdin; ");
        assertThat(folder.resolve("ran")).doesNotExist();
        assertThat(read("job.slog")).isEqualTo("earlier\n");
        assertThat(worker(worker.slot).run(bash("exit 3")).exit()).isEqualTo(3);
    }

    @Test
    void aStopEndsTheWaitForANamedPipeAsLogAndStillHolds() throws Exception {
        run(bash("mkfifo job.elog; rm job.slog"));
        JobBuilder job = bash("touch ran");
        job.stderr = CommandTemplate.Stderr.FILE;
        Worker worker = worker(ENDLESS_GRACE);
        Future<Outcome> held = worker.start(job);
        JobBuilder.until(() -> Files.exists(folder.resolve("job.slog")));

        worker.slot.stop(Signal.TERM);

        assertThat(worker.replacement.get())
                .extracting(Outcome::cause, Outcome::reason)
                .containsExactly(Cause.STOPPED, "stopped by the farm while waiting for its log");
        assertThat(held.get()).isNull();
        assertThat(worker(worker.slot).run(bash("touch ran")).cause()).isEqualTo(Cause.STOPPED);
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void aNamedPipeWithAWriterIsAFineStdin() throws Exception {
        run(bash("mkfifo job"));
        JobBuilder job = JobBuilder.program(folder, "/bin/cat");
        job.fileIsStdin = true;
        job.timeout = Duration.ofHours(1);
        Future<Outcome> running = worker(ENDLESS_GRACE).start(job);
        Files.writeString(folder.resolve("job"), "piped\n");
        assertThat(running.get().cause()).isEqualTo(Cause.SUCCESS);
        assertThat(read("job.slog")).isEqualTo("piped\n");
    }

    @Test
    void aWaitAfterTheJobKeepsAFailureAndIsNeverASuccess() {
        Outcome failure = Outcome.of(Cause.EXIT, "exit 1");
        assertThat(abandonedAfter(failure, true)).isEqualTo(failure);
        assertThat(abandonedAfter(Outcome.of(Cause.SUCCESS, ""), true).cause()).isEqualTo(Cause.STOPPED);
        assertThat(abandonedAfter(Outcome.of(Cause.SUCCESS, ""), false)).isNull();
    }

    @Test
    void eachFileHasItsOwnWaitAndAThreadThatWasGivenUpTouchesNoMore() throws Exception {
        FileWait wait = new FileWait();
        for (int file = 0; file < 10; file++) {
            wait.beforeStart("a slow file");
            assertThat(wait.tick(true, BRIEF)).isNull();
            assertThat(wait.tick(true, BRIEF)).isNull();
        }
        assertThat(wait.tick(false, BRIEF).cause()).isEqualTo(Cause.TIMEOUT);
        assertThatThrownBy(() -> wait.beforeStart("its log")).isInstanceOf(StartFailure.class);
    }

    private static Outcome abandonedAfter(Outcome soFar, boolean stopped) {
        FileWait wait = new FileWait();
        wait.afterEnd("a file", soFar);
        Outcome outcome = null;
        for (int tick = 0; tick < 100 && outcome == null; tick++) {
            outcome = wait.tick(stopped, null);
        }
        return outcome;
    }
}
