package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import taskfarm.os.Raw;

class PlainCommandsTest {
    private static final List<String> PATH = List.of("PATH=/none:/usr/bin/:bin:/opt");

    private static PlainCommands.Direct find(String line, String... variables) {
        List<String> environment = new ArrayList<>(PATH);
        environment.addAll(List.of(variables));
        return new PlainCommands(
                        environment,
                        file -> !file.startsWith("/none") && (file.startsWith("/opt") || !file.endsWith("late")))
                .find(line);
    }

    @Test
    void findsTheProgramAndKeepsItsNameAsTyped() {
        assertThat(find("dock  --in=a.pdb\t'two words' \"\" x'y'z"))
                .isEqualTo(new PlainCommands.Direct(
                        "/usr/bin/dock", List.of("dock", "--in=a.pdb", "two words", "", "xyz")));
        assertThat(find("./dock").program()).isEqualTo("./dock");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo a",
                "time a",
                "A=1 a",
                "%1",
                "a $B",
                "a \"$B\"",
                "a *",
                "a ~",
                "a {1,2}",
                "a >b",
                "a; b",
                "a # b",
                "a\\ b",
                "a 'b",
                "'' a",
                "! a",
                "late"
            })
    void leavesToBash(String line) {
        assertThat(find(line)).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "BASH_FUNC_module%%=() { :; }",
                "BASH_FUNC_module()=() { :; }",
                "BASH_ENV=/etc/lmod",
                "SHELLOPTS=xtrace",
                "SSH_CLIENT=a 1 22"
            })
    void leavesToBashWhatTheEnvironmentMayChange(String variable) {
        assertThat(find("module load gcc", variable)).isNull();
    }

    @Test
    void knowsEveryWordOfThisBash() throws IOException {
        String words = Raw.of(new ProcessBuilder("bash", "-c", "compgen -b -k")
                .start()
                .getInputStream()
                .readAllBytes());

        assertThat(words.lines()).hasSizeGreaterThan(60).allMatch(word -> find(word + " a") == null);
    }

    @Test
    void splitsWordsAsBashDoes() throws IOException {
        Random random = new Random(1);
        String signs = "ab1 \t''\"\"=-.,:%@+/$\\*~!#{}";
        StringBuilder script = new StringBuilder();
        StringBuilder expected = new StringBuilder();
        for (int i = 0; i < 5000; i++) {
            StringBuilder line = new StringBuilder("a ");
            random.ints(random.nextInt(9), 0, signs.length()).forEach(at -> line.append(signs.charAt(at)));
            PlainCommands.Direct direct = find(line.toString());
            if (direct != null) {
                script.append("printf '[%s]' ").append(line).append("\n");
                direct.argv().forEach(word -> expected.append('[').append(word).append(']'));
            }
        }

        Process bash = new ProcessBuilder("bash", "-c", script.toString()).start();
        assertThat(Raw.of(bash.getInputStream().readAllBytes()))
                .hasSizeGreaterThan(5000)
                .isEqualTo(expected.toString());
    }
}
