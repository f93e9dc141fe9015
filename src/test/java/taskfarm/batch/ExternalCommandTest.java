package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import taskfarm.os.Raw;

class ExternalCommandTest {
    private static final String EVERY_BYTE = everyByte();

    @Test
    void wordsDirectoryEnvironmentAndInputKeepTheirBytes(@TempDir Path folder) throws IOException {
        String directory = folder + Requests.AWKWARD_FOLDER;
        Files.createDirectory(Raw.path(directory));

        ExternalCommand.Result result = ExternalCommand.of(
                        "sh", "-c", "printf '%s|' \"$0\" \"$V\" \"$PWD\"; cat; echo no >&2; exit 3", EVERY_BYTE)
                .in(directory)
                .environment(Map.of("PATH", System.getenv("PATH"), "V", EVERY_BYTE))
                .input(EVERY_BYTE.repeat(1000))
                .run();

        String stdout = EVERY_BYTE + "|" + EVERY_BYTE + "|" + directory + "|" + EVERY_BYTE.repeat(1000);
        assertThat(result).isEqualTo(new ExternalCommand.Result(3, stdout, "no\n"));
    }

    @Test
    void wordsSurviveARemoteShell() {
        String line = String.join(" ", ShellWords.throughRemoteShell(List.of("printf", "%s|", EVERY_BYTE, "", "\n")));

        assertThat(line).matches("[ -~&&[^!]]*");
        assertThat(ExternalCommand.of("sh", "-c", line).run().stdout()).isEqualTo(EVERY_BYTE + "||\n|");
    }

    @Test
    void failuresToStartOrToEndAreResults() {
        assertThat(ExternalCommand.of("no-such-program").run().status()).isEqualTo(127);
        assertThat(ExternalCommand.of("true").in("/no/such").run().complaint()).contains("/no/such");
        assertThat(ExternalCommand.of("sleep", "600")
                        .limit(Duration.ofMillis(50))
                        .run()
                        .status())
                .isEqualTo(ExternalCommand.TIMED_OUT);
    }

    @Test
    void aCommandThatIsGivenUpOnKeepsWhatItSaid() {
        ExternalCommand command = ExternalCommand.of("sh", "-c", "echo server is down, retrying >&2; sleep 600");

        // On a busy machine the limit may come before the words.
        Requests.patiently()
                .until(
                        () -> command.limit(Duration.ofMillis(300)).run().complaint(),
                        "server is down, retrying sh did not finish in time"::equals);
    }

    private static String everyByte() {
        StringBuilder text = new StringBuilder();
        for (char c = 1; c < 256; c++) {
            text.append(c);
        }
        return text.toString();
    }
}
