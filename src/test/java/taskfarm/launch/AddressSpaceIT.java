package taskfarm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every JVM of the farm under {@code ulimit -v}. */
class AddressSpaceIT {
    private static final String ONE_GB = "export TMPDIR=$PWD; ulimit -v 1048576\n";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void manyWorkersRunAndJobsSeeNothingOfIt(int gigabytes) throws Exception {
        String out = Bash.output(folder, """
                export TMPDIR=$PWD; ulimit -v %d
                mkfifo gate
                exec 3<>gate
                # The last job to start lets all of them go.
                yes 'echo "${MALLOC_ARENA_MAX-unset}" >>seen; read -r <gate' | head -n 255 >jobs.txt
                echo 'echo "${MALLOC_ARENA_MAX-unset}" >>seen; printf "%%255s" | tr " " "\\n" >gate' >>jobs.txt
                scheduler jobs.txt --commands -j 256 --quiet -nostdout
                sort seen | uniq -c
                scheduler results jobs.txt | grep -c succeeded
                """.formatted(gigabytes << 20));
        assertThat(out).isEqualToIgnoringWhitespace("256 unset 256");
    }

    @Test
    void aPoolIsJoinedFedAndLookedAt() throws Exception {
        String out = Bash.output(folder, ONE_GB + """
                echo '. a' >jobs.txt
                scheduler jobs.txt /usr/bin/printenv --stay --quiet -j 1 &
                scheduler add jobs.txt '. b' >/dev/null
                scheduler join jobs.txt -j 2 &
                scheduler add jobs.txt --wait '. SCHEDULER_CORES cores=2 -- MALLOC_ARENA_MAX' || :
                scheduler cancel jobs.txt >/dev/null
                wait
                scheduler report jobs.txt >/dev/null
                """);
        assertThat(out)
                .as("the cores of a job that only the agent can take, and no more")
                .isEqualTo("2\n");
    }

    @Test
    void theUsersOwnSettingReachesTheJobs() throws Exception {
        String out = Bash.output(folder, ONE_GB + """
                echo '. MALLOC_ARENA_MAX' >jobs.txt
                MALLOC_ARENA_MAX=2 scheduler jobs.txt /usr/bin/printenv --quiet
                cat MALLOC_ARENA_MAX.slog
                """);
        assertThat(out).isEqualTo("2\n");
    }

    @Test
    void aJavaThatIsAScriptCanSayItsVersion() throws Exception {
        String out = Bash.output(folder, ONE_GB + """
                mkdir shim
                printf '#!/bin/sh\\nexec %s/bin/java "$@"\\n' "$JAVA_HOME" >shim/java
                chmod +x shim/java
                JAVA_HOME= PATH=$PWD/shim:$PATH scheduler --version
                """);
        assertThat(out).containsPattern("\\d+\\.\\d+\\.\\d+");
    }

    @Test
    void javaCallsRun() throws Exception {
        Files.writeString(folder.resolve("Caller.java"), """
                public class Caller {
                    public static void main(String[] args) throws Exception {
                        try (var farm = taskfarm.api.TaskFarm.builder().open()) {
                            System.out.println(farm.map(n -> n * n, java.util.List.of(2, 3)));
                        }
                    }
                }
                """);
        // The caller's JVM is the user's own, so its flags are too.
        String out = Bash.output(folder, """
                "$JAVA_HOME/bin/javac" -proc:none -cp "$DIST/lib/scheduler.jar" Caller.java
                """ + ONE_GB + """
                GLIBC_TUNABLES=glibc.malloc.arena_max=1 "$JAVA_HOME/bin/java" -Xmx64m -XX:+UseSerialGC \\
                    -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=32m -cp "$DIST/lib/scheduler.jar:." Caller
                """);
        assertThat(out).isEqualTo("[4, 9]\n");
    }

    /** {@code MaxRAM} is what the JVM takes from a control group's limit. */
    @ParameterizedTest
    @ValueSource(strings = {"", "--resume"})
    void aRunStartsInTheHeapThatASmallMemoryLimitLeaves(String option) throws Exception {
        String out = Bash.output(folder, """
                seq -f '. %g' 20 >jobs.txt
                SCHEDULER_JAVA_OPTS=-XX:MaxRAM=96m scheduler jobs.txt /bin/echo --quiet""" + " " + option + "; cat 20.slog");
        assertThat(out).isEqualTo("20\n");
    }
}
