package taskfarm.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Commands that replay what OpenPBS 23.06 printed, from {@code src/test/resources/pbs-answers}. */
record PbsAnswers(Path folder) {
    static final Path FILES = Path.of("src/test/resources/pbs-answers").toAbsolutePath();

    static String read(String name) throws IOException {
        return Files.readString(FILES.resolve(name + ".txt"));
    }

    /** The program prints this text where its arguments are these. To others it says that it knows no such job. */
    PbsAnswers answer(String program, String arguments, String text) throws IOException {
        Files.writeString(folder.resolve(program + " " + arguments), text);
        Path script = Files.writeString(folder.resolve(program), """
                #!/bin/sh
                /bin/cat "$0 $*" 2>/dev/null || { echo "qstat: Unknown Job Id" >&2; exit 153; }
                """);
        assertThat(script.toFile().setExecutable(true)).isTrue();
        return this;
    }

    Map<String, String> environment() {
        return new HashMap<>(
                Map.of("PATH", folder.toString(), "USER", "user", "PBS_CONF_FILE", folder + "/no-pbs.conf"));
    }
}
