package taskfarm.workflow.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.client.Backoff;
import taskfarm.journal.JsonFiles;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;

/** Polling through a stand-in for ssh, which connects to nothing and answers as the test says. */
class SownRunTest {
    private static final String OUT_OF_REACH = "echo 'Connection timed out' >&2; exit 255";
    private static final String NO_JAVA = "echo 'module: cannot load' >&2; exit 2";

    @TempDir
    Path folder;

    @BeforeEach
    void standInForSsh() throws IOException {
        Path ssh = Files.writeString(folder.resolve("ssh"), "#!/bin/bash\necho >>\"$0.calls\"; . \"$0.answer\"\n");
        assertThat(ssh.toFile().setExecutable(true)).isTrue();
    }

    private SownRun run(Duration interval) {
        SownRunRecord sown = new SownRunRecord("far:runs", "jobs.txt", "jobs.txt.run", "scheduler", List.of());
        Map<String, String> environment = Map.of("PATH", folder.toString());
        return new SownRun(
                folder.toString(), "one", sown, environment, Notices.IGNORED, new Backoff(interval, interval));
    }

    private void answer(String script) throws IOException {
        Files.writeString(folder.resolve("ssh.answer"), script);
    }

    private void answer(boolean active, int status) throws IOException {
        Survey survey = new Survey(active, status, true, "1 running", List.of(), Map.of(), Map.of(), List.of());
        answer("printf %s '\n" + Survey.MARK + JsonFiles.text(survey) + "'");
    }

    private static void staysOpen(SownRun run, int polls) {
        for (int i = 0; i < polls; i++) {
            assertThat(run.poll()).isEmpty();
        }
    }

    @Test
    void aHostThatIsOutOfReachIsAskedUntilItAnswers() throws IOException {
        SownRun run = run(Duration.ZERO);
        answer(OUT_OF_REACH);
        staysOpen(run, 12);
        assertThat(run.progress()).startsWith("Asking again later").contains("Connection timed out");

        answer(false, 3);

        assertThat(run.poll()).hasValue(3);
    }

    @Test
    void onlyTenRefusalsInARowEndTheWait() throws IOException {
        SownRun run = run(Duration.ZERO);
        answer(NO_JAVA);
        staysOpen(run, 9);
        answer(true, -1);
        staysOpen(run, 1);
        assertThat(run.progress()).isEqualTo("1 running");
        answer(NO_JAVA);
        staysOpen(run, 9);

        assertThatThrownBy(run::poll)
                .isInstanceOf(FarmError.class)
                .hasMessageContainingAll("cannot load", "may still be going");
    }

    @Test
    void theLastFetchIsTriedAFewTimes() throws IOException {
        SownRun run = run(Duration.ZERO);
        answer(false, 0);
        answer("[[ -e $0.failed ]] || { : >\"$0.failed\"; exit 255; }; "
                + Files.readString(folder.resolve("ssh.answer")));
        run.fetchAll();
        assertThat(Files.readAllLines(folder.resolve("ssh.calls"))).hasSize(2);

        answer(OUT_OF_REACH);

        assertThatThrownBy(run::fetchAll).hasMessageContaining("Connection timed out");
    }

    @Test
    void aRefusedLoginIsNotTriedAgain() throws IOException {
        answer("echo 'me@far: Permission denied (publickey).' >&2; exit 255");

        assertThatThrownBy(run(Duration.ZERO)::poll).hasMessageContaining("Permission denied");
    }

    @Test
    void failedPollsAreAsRareAsOthersAndTellNothingOfTheRun() throws IOException {
        SownRun run = run(Duration.ofHours(1));
        answer(true, -1);
        staysOpen(run, 5);
        answer(OUT_OF_REACH);

        assertThat(run.hasBegun()).isTrue();
        staysOpen(run, 5);
        assertThat(Files.readAllLines(folder.resolve("ssh.calls"))).hasSize(2);
    }
}
