package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code --strict}, {@code --scratch}, {@code --host-setup}, {@code env=}, and commands that would hide a failure. */
class JobOptionsIT {
    @RegisterExtension
    final Farm farm = new Farm();

    private Farm.Result run(String list, String... options) {
        farm.write("jobs.txt", list);
        return farm.run(Stream.concat(Stream.of("jobs.txt", "--commands", "--keep-going"), Stream.of(options))
                .toArray(String[]::new));
    }

    @Test
    void aFailureInAPipeIsAWarningThatChangesNoStatus() {
        run("""
            false | gzip >o.gz
            false | cat; /bin/true
            mkdir d && false | cat && echo kept && test $_ = kept # a | b
            yes | head -1
            echo 'a|b' || false
            true | false
            ! false | true
            true |
            true | true; sh -c 'kill -SEGV $$'
            false | true; for i in $(seq 9); do :; done
            false | cat || exit 1
            false | gzip >$(echo o).gz
            if true; then false | cat; fi
            { false | sort; } >o
            for i in 1; do false | cat; done
            """);

        assertThat(farm.column("warning"))
                .map(warning -> warning.contains("--strict"))
                .containsExactly(
                        true, true, true, false, false, false, false, false, false, true, true, true, true, true, true);
        assertThat(farm.column("exit"))
                .containsExactly("0", "0", "0", "0", "0", "1", "1", "2", "null", "0", "0", "0", "0", "0", "0");
    }

    @Test
    void strictFailsWhatAResumeHadOnlyWarnedOf() {
        String list = "false | cat\nsleep 600 & true\ntrue\nfalse; true\n";
        assertThat(run(list, "--grace", "0.2s").status()).isZero();

        run(list, "--grace", "0.2s", "--strict", "--resume");
        assertThat(farm.column("state")).containsExactly("failed", "failed", "succeeded", "succeeded");

        run(list, "--grace", "0.2s", "--strict");
        assertThat(farm.column("state")).containsExactly("failed", "failed", "succeeded", "failed");
    }

    @Test
    void checkNamesEachLineThatIsNoWholeCommandAndRunsNone() {
        farm.write(
                "jobs.txt",
                "touch ran &&\necho 'a\necho b'\ntouch ran; }; touch ran; { true\nx=$(touch ran\ncat <<END\ntouch ran $(touch ran)\nfor i in 1; do\ndone\n");

        Farm.Result check = farm.run("check", "jobs.txt", "--commands");

        assertThat(check.status()).isEqualTo(2);
        assertThat(check.out()
                        .lines()
                        .filter(line -> line.contains("no whole command"))
                        .map(line -> line.split(":", -1)[1]))
                .containsExactly("1", "2", "3", "4", "5", "6", "8", "9");
        assertThat(farm.exists("ran")).isFalse();
    }

    @Test
    void aJobsVariablesAreItsOwnAndWin() {
        run("cores=1 env=OMP_NUM_THREADS=7 \"env=A=x $y\" -- echo \"$OMP_NUM_THREADS $A\"\necho \"[$A]\"\n", "-j", "1");

        assertThat(farm.run("log", "jobs.txt").out()).isEqualTo("7 x $y\n[]\n");
    }

    @Test
    void scratchFoldersGoWithTheirAttemptsAndAfterAKill() {
        farm.write("tmp/.keep", "");
        farm.environment.put("TMPDIR", farm.path("tmp").toString());
        farm.write(
                "jobs.txt",
                "mkdir $TMPDIR/d; touch $TMPDIR/d/f; chmod 0 $TMPDIR/d; echo $TMPDIR >first\ntouch $TMPDIR/f; echo $TMPDIR >second; sleep 600\n");
        Farm.Running run = farm.start("jobs.txt", "--commands", "--scratch", "-j", "1");
        farm.awaitFile("second");
        assertThat(Path.of(farm.read("first").strip()))
                .startsWithRaw(farm.path("tmp"))
                .doesNotExist();
        assertThat(Path.of(farm.read("second").strip(), "f")).exists();

        run.signal("KILL");

        Farm.until("nothing is left", () -> farm.bash("ls tmp").out().isEmpty());
    }

    @Test
    void hostSetupRunsOnceBeforeAnyJobAndAHostWhereItFailsGetsNone() {
        assertThat(run("cat ready\ncat ready\n", "-j", "2", "--host-setup", "sleep 0.3; echo x >>ready")
                        .status())
                .isZero();
        assertThat(farm.read("ready")).isEqualTo("x\n");

        Farm.Result failed = run("touch ran\n", "--host-setup", "echo no disk; exit 3");
        assertThat(failed.status()).isEqualTo(70);
        assertThat(failed.err()).contains("--host-setup failed (exit 3, no disk)");
        assertThat(farm.exists("ran")).isFalse();
    }

    @Test
    void pipedCommandsRunAndSayWhereTheirLogsAre() {
        Farm.Result piped = farm.bash("echo 'echo hello' | scheduler - --commands");

        assertThat(piped.status()).isZero();
        assertThat(farm.bash(piped.err().split("`", -1)[1]).out()).isEqualTo("hello\n");
    }

    @Test
    void aCommandWithoutBashCannotTellTheDifference() {
        farm.write("bin/script", "echo ${BASH_VERSION:+bash} $0\n").toFile().setExecutable(true);
        farm.script("bin/dies", "kill -SEGV $$");
        farm.write("bin/data", "");
        farm.write(
                "jobs.txt",
                "env\ncat /proc/self/cmdline\nscript\ndies\nabsent\nbin/data\n./bin\ngrep -E '^Sig(Blk|Ign)' /proc/self/status\n");
        String run =
                "PATH=$PWD/bin:$PATH scheduler jobs.txt --commands -noexit -j 1 --seed 1 --stderr merge &>/dev/null;"
                        + " scheduler log jobs.txt | grep -av -e ^SCHEDULER_MARK -e ^BASH_ENV | sort;"
                        + " scheduler results jobs.txt --columns state,exit,signal,reason";

        String without = farm.bash(run).out();
        farm.environment.put("BASH_ENV", "/dev/null");

        assertThat(without)
                .contains("_=/usr/bin/env", "command not found", "SIGSEGV")
                .isEqualTo(farm.bash(run).out());
    }
}
