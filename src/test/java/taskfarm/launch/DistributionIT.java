package taskfarm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DistributionIT {
    private static final String UNPACK = """
            unpack() {
                mkdir "$1"
                version=$(sed -n 's/^.TH.*"Scheduler \\(.*\\)"/\\1/p' "$DIST/share/man/man1/scheduler.1")
                tar -C "$1" --strip-components=1 -xf "$DIST/../scheduler-$version.tar.gz"
                chmod -R a-w "$1"
            }
            """;
    private static final String ONE_JOB = """
            echo '. hello' >jobs.txt
            rm -f hello.slog
            XDG_CACHE_HOME=$PWD/cache ./link jobs.txt /bin/echo --quiet
            cat hello.slog
            """;
    private static final String LOG_CLASSES = "export SCHEDULER_JAVA_OPTS=-Xlog:class+load:stderr\n";
    private static final String FROM_ARCHIVE = "taskfarm.cli.Main source: shared objects file";

    @TempDir
    Path folder;

    @AfterEach
    void allowCleaningUp() throws Exception {
        Bash.output(folder, "chmod -R u+w .");
    }

    @Test
    void runsReadOnlyThroughALinkAndMakesItsArchiveInTheCache() throws Exception {
        String files = "find home -printf '%p %T@\\n'";
        String before = Bash.output(folder, UNPACK + "unpack home; ln -s home/bin/scheduler link; " + files);
        assertThat(Bash.output(folder, ONE_JOB)).isEqualTo("hello\n");
        await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(300))
                .until(() -> Bash.run(folder, "ls cache/scheduler").out().matches("[^\n]*\\.jsa\n"));
        assertThat(Bash.run(folder, LOG_CLASSES + ONE_JOB).err()).contains(FROM_ARCHIVE);

        Bash damaged = Bash.run(folder, "chmod u+w cache/*/*.jsa; truncate -s 5M cache/*/*.jsa\n" + ONE_JOB);
        assertThat(damaged.out()).isEqualTo("hello\n");
        assertThat(damaged.err()).doesNotContainIgnoringCase("archive");
        assertThat(Bash.output(folder, files)).isEqualTo(before);
    }

    @Test
    void runsFromAPathWithSpaces() throws Exception {
        String install = "export SCHEDULER_JOB=1; unpack 'two words'; ln -s 'two words/bin/scheduler' link\n";
        assertThat(Bash.output(folder, UNPACK + install + ONE_JOB)).isEqualTo("hello\n");
    }

    @Test
    void runsFromAPathThatTheJvmCannotNameAndBuildsNoArchiveInsideAJob() throws Exception {
        String out = Bash.output(folder, UNPACK + """
                export LC_ALL=C SCHEDULER_JOB=1
                unpack $'caf\\303\\251'
                ln -s $'caf\\303\\251'/bin/scheduler link
                """ + ONE_JOB + "find cache -name '*.jsa*'");
        assertThat(out).isEqualTo("hello\n");
    }

    @Test
    void theCheckoutsArchiveIsReadyAfterTheBuild() throws Exception {
        assertThat(Bash.run(folder, LOG_CLASSES + "scheduler --version").err()).contains(FROM_ARCHIVE);
    }

    @Test
    void everyLibraryIsOnTheClassPathAndHasItsLicence() throws Exception {
        String out = Bash.output(folder, UNPACK + """
                unpack home
                "$JAVA_HOME/bin/jar" -xf home/lib/scheduler.jar META-INF/MANIFEST.MF
                tr -d '\\r' <META-INF/MANIFEST.MF | sed -z 's/\\n //g' | sed -n 's/^Class-Path: //p' | tr ' ' '\\n' >named
                diff <(echo scheduler.jar | sort - named) <(cd home/lib; ls *.jar | sort)
                for library in $(sed -E 's/-[0-9.]+jar$//; s/^(mpj|smpdev).jar$/mpj-express/' named); do
                    test -s home/licenses/$library/LICENSE*
                done
                ls home/lib/native/*
                """);
        assertThat(out).contains("linux-aarch64:\nlibjnidispatch.so", "linux-x86-64:\nlibjnidispatch.so");
    }

    @Test
    void theManPageAndTheCompletionKnowTheOptions() throws Exception {
        assertThat(Bash.DIST.resolve("share/man/man1/scheduler.1"))
                .content()
                .contains(".SH \"scheduler status\"", "\\-\\-keep\\-going");
        String out = Bash.output(folder, """
                set +e
                source "$DIST/share/bash-completion/completions/scheduler"
                complete_line() {
                    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
                    _complete_scheduler
                    echo "${COMPREPLY[@]}"
                }
                complete_line scheduler stat
                complete_line scheduler jobs.txt /bin/bash --keep
                """);
        assertThat(out).isEqualTo("status\n--keep-going\n");
    }
}
