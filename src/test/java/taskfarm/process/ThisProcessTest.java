package taskfarm.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Signal;
import taskfarm.os.ThisProcess;

@Timeout(120)
class ThisProcessTest {
    /** Prints what it sees of itself, then each signal that it gets, until TERM. */
    static final class Reporter {
        private Reporter() {}

        public static void main(String[] arguments) {
            Semaphore ended = new Semaphore(0);
            for (int signal : List.of(Signal.USR1, Signal.USR2, Signal.TERM)) {
                ThisProcess.onSignal(signal, number -> {
                    say(Signal.name(number));
                    ended.release(number == Signal.TERM ? 1 : 0);
                });
            }
            say(String.join(
                    "|",
                    String.join(",", ThisProcess.arguments(arguments)),
                    ThisProcess.environment().get("NAME"),
                    ThisProcess.directory(),
                    ThisProcess.isTerminal(2) + " " + ThisProcess.terminalColumns()));
            ended.acquireUninterruptibly();
        }

        private static void say(String raw) {
            System.out.writeBytes(Raw.bytes(raw + "\n"));
            System.out.flush();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"C", "C.UTF-8"})
    void textKeepsItsBytesAndSignalsReachTheirHandler(String locale, @TempDir Path folder) throws Exception {
        String start =
                "export NAME=$'\\xc3\\xa9\\xff' COLUMNS=97 LC_ALL=" + locale + "; mkdir \"$NAME\"; cd \"$NAME\"; exec "
                        + Shell.join(OneJobFarm.command(Reporter.class)) + " '' \"$NAME\"";
        Process jvm = new ProcessBuilder("bash", "-c", start)
                .directory(folder.toFile())
                .start();
        try (var lines = jvm.inputReader(ISO_8859_1)) {
            String name = "\u00c3\u00a9\u00ff";
            assertThat(lines.readLine())
                    .isEqualTo("," + name + "|" + name + "|" + folder.toRealPath() + "/" + name + "|false 97");
            for (int signal : List.of(Signal.USR1, Signal.USR2, Signal.TERM)) {
                Libc.kill((int) jvm.pid(), signal);
                assertThat(lines.readLine()).isEqualTo(Signal.name(signal));
            }
            assertThat(jvm.waitFor()).isZero();
        } finally {
            jvm.destroyForcibly();
        }
    }

    @Test
    void argumentsThatAreNotOnTheCommandLineComeFromTheStrings() {
        assertThat(ThisProcess.arguments(new String[] {"0", "\u00e9"}, List.of("java", "Starter", "a", "b")))
                .containsExactly("0", "\u00c3\u00a9");
        assertThat(ThisProcess.arguments(new String[] {"a", "b", "c"}, List.of("java", "@file")))
                .containsExactly("a", "b", "c");
    }
}
