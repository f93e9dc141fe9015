package taskfarm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LauncherIT {
    private static final String OLD_JAVAS = """
            mkdir -p old/bin shim
            echo 'JAVA_VERSION="11.0.2"' >old/release
            printf '#!/bin/sh\\necho openjdk version \\\\"1.8.0_392\\\\" >&2\\n' | tee old/bin/java >shim/java
            chmod +x old/bin/java shim/java
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"scheduler", "mpjrun.sh scheduler", "\"$CHECKOUT/run-mpj.sh\""})
    void becomesTheJvmAndLeavesTheEnvironmentAlone(String launcher) throws Exception {
        String out = Bash.output(folder, """
                module() { echo loaded; }
                export -f module
                export home=1 java=2 lib=3 self=4 root=5 cache=6 flags=7 main=8 options=9 path=10
                echo 'export INTRUDER=1' >profile
                export BASH_ENV=$PWD/profile
                echo '. /proc/self/environ' >jobs.txt
                sorted() { tr '\\0' '\\n' | grep -vE '^(SCHEDULER_[A-Z]+|PWD|_|SHLVL)=' | sort; }
                cat /proc/self/environ | sorted >expected
                printf '#!/bin/bash -p\\necho $PPID >parent; exec cat "$1" >seen\\n' >job
                chmod +x job
                %s jobs.txt ./job -nostdout >/dev/null &
                wait $!
                sorted <seen | diff expected -
                [[ $(<parent) == $! ]] && echo same process
                """.formatted(launcher));
        assertThat(out).isEqualTo("same process\n");
    }

    @Test
    void runMpjWorksThroughALinkLeavesStdinAndBuildsNothingTwice() throws Exception {
        Bash run = Bash.run(folder, """
                ln -s "$CHECKOUT/run-mpj.sh" link
                echo ignored >@words
                echo words >words
                echo '. a' | ./link - /bin/echo --quiet -- @words '*'
                cat a.slog
                rm link
                """);
        assertThat(run.out()).isEqualTo("@words * a\n");
        assertThat(run.err()).doesNotContain("building");
    }

    @Test
    void takesExtraFlagsEvenAnotherCollector() throws Exception {
        Bash run = Bash.run(folder, "SCHEDULER_JAVA_OPTS='-XX:+UseParallelGC -Xlog:gc:stderr' scheduler --version");
        assertThat(run.err()).contains("Using Parallel");
        assertThat(run.out()).containsPattern("\\d+\\.\\d+\\.\\d+");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "JAVA_HOME= PATH=/nowhere | no java on PATH",
                "JAVA_HOME=/nowhere       | JAVA_HOME is /nowhere, which has no bin/java",
                "JAVA_HOME=$PWD/old       | is Java 11.0.2, which is too old",
                "JAVA_HOME= PATH=$PWD/shim:$PATH | is Java 1.8.0_392, which is too old"
            })
    void saysWhatIsWrongWithJava(String setting, String message) throws Exception {
        Bash run =
                Bash.run(folder, OLD_JAVAS + setting + " SCHEDULER_SPARE_JAVA=/gone \"$DIST/bin/scheduler\" --version");
        assertThat(run.status()).isEqualTo(70);
        assertThat(run.err()).contains(message, "Java 17 or later").hasLineCount(1);
        assertThat(run.out()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "JAVA_HOME=/nowhere SCHEDULER_SPARE_JAVA=$good",
                "JAVA_HOME=$PWD/old SCHEDULER_SPARE_JAVA=$good",
                "JAVA_HOME= PATH=$PWD/shim:$PATH SCHEDULER_SPARE_JAVA=$good",
                "JAVA_HOME=$good SCHEDULER_SPARE_JAVA=$PWD/old"
            })
    void takesTheSpareJavaOnlyWhereNeededAndLeavesJobsTheirs(String setting) throws Exception {
        String out = Bash.output(folder, OLD_JAVAS + """
                good=$JAVA_HOME
                export %s
                echo 'echo "$JAVA_HOME $PATH" >seen' >jobs.txt
                scheduler jobs.txt --commands --quiet
                [[ $(<seen) == "$JAVA_HOME $PATH" ]] && echo unchanged
                """.formatted(setting));
        assertThat(out).isEqualTo("unchanged\n");
    }
}
