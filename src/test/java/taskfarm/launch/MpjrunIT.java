package taskfarm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MpjrunIT {
    @TempDir
    Path folder;

    @BeforeEach
    void writeJobs() throws Exception {
        Files.writeString(folder.resolve("good.sh"), "echo good\n");
        Files.writeString(folder.resolve("bad.sh"), "echo complaint >&2; exit 3\n");
        Files.writeString(folder.resolve("jobs.txt"), ". good.sh\n. bad.sh\n");
    }

    @Test
    void theOriginalsLineWorksWordForWord() throws Exception {
        String out = Bash.output(folder, "mpjrun.sh -np 3 scheduler jobs.txt /bin/bash -nostdout -noexit");
        assertThat(out)
                .contains("ERROR: process", " 2  Finished normally", " 0  Finished normally")
                .doesNotContain(" 3  Finished normally", "complaint");
        assertThat(folder.resolve("good.sh.slog")).doesNotExist();
    }

    @Test
    void theExitStatusIsTrueAndStartersOptionsApply() throws Exception {
        Bash run = Bash.run(
                folder,
                "here=$PWD; cd /; mpjrun.sh -dev multicore -cp x.jar -wdir $here -np 2 scheduler jobs.txt /bin/bash");
        assertThat(run.status()).isEqualTo(3);
        assertThat(folder.resolve("good.sh.slog")).hasContent("good");
    }

    @ParameterizedTest
    @CsvSource({"-Xmx1g, SCHEDULER_JAVA_OPTS", "-profile, does not apply", "-dev native, device", "-wdir none, none"})
    void refusesWhatItCannotHonour(String option, String message) throws Exception {
        Bash run = Bash.run(folder, "mpjrun.sh -np 2 " + option + " scheduler jobs.txt /bin/bash");
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains(message);
        assertThat(folder.resolve("good.sh.slog")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"scheduler.x, 3", "/opt/old/scheduler.x, 3", "$DIST/bin/scheduler, 3", "'', 2"})
    void aLineKeptFromMpirunOrWithoutTheClassNeverSucceedsFalsely(String program, int status) throws Exception {
        Bash run = Bash.run(folder, "mpjrun.sh -np 2 " + program + " jobs.txt /bin/bash");
        assertThat(run.status()).as(run.toString()).isEqualTo(status);
    }

    @Test
    void runsUnderMpjExpresssOwnStarter() throws Exception {
        String out = Bash.output(folder, """
                export MPJ_HOME=$DIST/lib/mpj-express PATH=$JAVA_HOME/bin:$PATH
                java -jar "$MPJ_HOME/lib/starter.jar" -np 3 -cp "$DIST/lib/scheduler.jar" scheduler \\
                    jobs.txt /bin/bash -noexit
                """);
        assertThat(out)
                .contains(
                        "MPJ Express (0.44) is started", "complaint", " 2  Finished normally", " 0  Finished normally")
                .doesNotContain("Exception");
        assertThat(folder.resolve("good.sh.slog")).hasContent("good");
    }

    @ParameterizedTest
    @CsvSource({"1", "2"})
    void theRunEndsWhenMpjExpresssStarterIsKilled(int ranks) throws Exception {
        String out = Bash.output(folder, """
                export MPJ_HOME=$DIST/lib/mpj-express PATH=$JAVA_HOME/bin:$PATH
                starter=(java -jar "$MPJ_HOME/lib/starter.jar" -np %d -cp "$DIST/lib/scheduler.jar" scheduler)
                "${starter[@]}" - /bin/bash
                echo 'touch up; sleep 150' >long.sh
                echo '. long.sh' >long.txt
                "${starter[@]}" long.txt /bin/bash &
                until [[ -e up ]]; do sleep 0.05; done
                kill -9 $!
                scheduler status long.txt --watch
                """.formatted(ranks));
        assertThat(out).contains("passes no stdin on", "Ended with exit status 143", "1 interrupted");
    }

    @Test
    void anyOtherClassGoesToMpjExpress() throws Exception {
        Files.writeString(folder.resolve("Hello.java"), """
                public class Hello {
                    public static void main(String[] args) throws Exception {
                        String[] own = mpi.MPI.Init(args);
                        System.out.println(own[0] + " from " + mpi.MPI.COMM_WORLD.Rank());
                        mpi.MPI.Finalize();
                    }
                }
                """);
        String out = Bash.output(folder, """
                "$JAVA_HOME/bin/javac" -cp "$DIST/lib/mpj.jar" Hello.java
                mpjrun.sh -np 2 Hello scheduler
                """);
        assertThat(out).contains("scheduler from 0", "scheduler from 1");
    }

    @Test
    void aSitesOwnMpjrunComesFirstForOtherClasses() throws Exception {
        String out = Bash.output(folder, """
                mkdir -p site/bin site/lib
                touch site/lib/starter.jar site/lib/log4j-1.2.jar
                printf '#!/bin/sh\\necho site "$@"\\n' >site/bin/mpjrun.sh
                chmod +x site/bin/mpjrun.sh
                MPJ_HOME=$PWD/site mpjrun.sh -np 2 Hello
                """);
        assertThat(out).isEqualTo("site -np 2 Hello\n");
    }
}
