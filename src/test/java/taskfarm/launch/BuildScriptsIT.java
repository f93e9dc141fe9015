package taskfarm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuildScriptsIT {
    /** A checkout whose Maven only counts its calls, reads its stdin and leaves a launcher that copies stdin. */
    private static final String CHECKOUT = """
            mkdir -p src/main tools
            cp -R "$CHECKOUT/src/build" src
            cp -R "$CHECKOUT/src/main/sh" src/main
            cp "$CHECKOUT/run-mpj.sh" "$CHECKOUT/pom.xml" .
            touch src/main/A.java
            cat >tools/mvn <<'END'
            #!/bin/sh
            echo built | tee -a builds
            cat
            mkdir -p target/dist/bin
            install -m 755 tools/farm target/dist/bin/scheduler
            END
            chmod +x tools/mvn
            printf '#!/bin/sh\\nexec cat\\n' >tools/farm
            export PATH=$PWD/tools:$PATH MPJ_HOME=$DIST
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"mpj", "mpj/share/mpj", "mpj/usr/share/mpj"})
    void findsMpjExpressInUpstreamsLayoutOrDebians(String layout) throws Exception {
        String out = Bash.output(folder, """
                mkdir -p %1$s/lib
                cp "$DIST"/lib/{mpj,smpdev}.jar %1$s/lib
                MPJ_HOME=mpj "$CHECKOUT/src/build/find-mpj.sh"
                """.formatted(layout));
        assertThat(out).isEqualTo(folder.toRealPath().resolve(layout) + "\n");
    }

    @Test
    void startsAtOnceBuildOnceAndKeepStdinAndStdout() throws Exception {
        String out = Bash.output(folder, CHECKOUT + """
                for start in 1 2 3; do echo jobs | ./run-mpj.sh >start$start & done
                wait
                cat start? builds
                """);
        assertThat(out).isEqualTo("jobs\njobs\njobs\nbuilt\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo >>src/main/A.java", "rm src/main/A.java", "touch -d 2001-01-01 pom.xml"})
    void aChangedSourceIsBuiltAgain(String change) throws Exception {
        Bash.output(folder, CHECKOUT + "./run-mpj.sh; " + change + "; ./run-mpj.sh; ./run-mpj.sh");
        assertThat(folder.resolve("builds")).hasContent("built\nbuilt");
    }

    @Test
    void aFailedBuildNeverRunsTheOldProgram() throws Exception {
        Bash run = Bash.run(
                folder, CHECKOUT + "./run-mpj.sh; echo 'exit 1' >>tools/mvn; echo >>pom.xml; echo old | ./run-mpj.sh");
        assertThat(run.status()).isEqualTo(70);
        assertThat(run.out()).isEmpty();
    }
}
