package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A run on one host: its lines, its exit status, and what its jobs get. */
class RunIT {
    private static final String FINISHED = "           1  Finished normally\n           0  Finished normally\n";

    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void makeJobs() {
        farm.write("a/ok.sh", "echo out; echo err >&2; echo $PWD");
        farm.write("a/fail.sh", "echo partial; exit 3");
    }

    private String masked(Farm.Result result) {
        return result.out()
                .replace(farm.directory().toString(), "DIR")
                .replaceAll("(?m):_seconds_:[ \\d]{6}\\d\\.\\d\\d$", ":_seconds_:T");
    }

    @Test
    void printsTheOriginalsLinesAndNothingElse() {
        farm.write("jobs.txt", "a/ ok.sh\nnodir x\n./a fail.sh\na\n");
        farm.environment.put("JAVA_TOOL_OPTIONS", "-Duser.language=de");
        Farm.Result result = farm.run("-np", "2", "jobs.txt", "/bin/bash", "-noexit");
        assertThat(masked(result)).isEqualTo("""
                        1  DIR/a/  /bin/bash ok.sh > ok.sh.slog
                        DIR/a/:_seconds_:T
                        ERROR: 1 cannot change directory to DIR/nodir
                        1  DIR/./a  /bin/bash fail.sh > fail.sh.slog
                        ERROR: process 1 failed in DIR/./a  /bin/bash fail.sh > fail.sh.slog
                        DIR/./a:_seconds_:T
                        1  DIR/a  /bin/bash  > .slog
                        DIR/a:_seconds_:T
                        """ + FINISHED);
        assertThat(result.status()).isZero();
        assertThat(result.err()).contains("err\n", "jobs.txt:3: `./a fail.sh` failed: exit 3", "4 jobs: 2 succeeded");
        assertThat(farm.read("a/ok.sh.slog")).isEqualTo("out\n" + farm.path("a") + "\n");
    }

    @Test
    void theFirstFailureEndsTheRunAndStopsTheOthers() {
        farm.write("a/slow.sh", "echo $$ > ../pid; sleep 1000");
        farm.write("a/late.sh", "until [ -s ../pid ]; do sleep 0.01; done; exit 3");
        farm.write("jobs.txt", "a slow.sh\na late.sh\na ok.sh\n");
        Farm.Result result = farm.run("-j", "2", "jobs.txt", "/bin/bash", "-nostdout");
        assertThat(result.status()).isEqualTo(3);
        assertThat(masked(result).lines())
                .containsExactlyInAnyOrder(
                        "1  DIR/a  /bin/bash slow.sh > /dev/null",
                        "2  DIR/a  /bin/bash late.sh > /dev/null",
                        "ERROR: process 2 failed in DIR/a  /bin/bash late.sh > /dev/null");
        assertThat(farm.isAlive("pid")).isFalse();
        assertThat(farm.column("state")).containsExactly("interrupted", "failed", "pending");
        assertThat(result.err()).contains("jobs.txt /bin/bash -nostdout --resume");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '^', textBlock = """
            exit 143       ^ --quiet          ^ 143 ^ exit 143
            kill -TERM $$  ^ --quiet          ^ 143 ^ SIGTERM
            exit 2         ^ --quiet          ^ 1   ^ exit 2
            exit 75        ^ --quiet          ^ 1   ^ exit 75
            sleep 1000     ^ --timeout=0.1s   ^ 124 ^ 0.10s
            exit 9         ^ --keep-going     ^ 1   ^ 2 failed
            exit 9         ^ --max-failures=1 ^ 1   ^ 1 failed
            """)
    void theExitStatusTellsWhatHappened(String job, String option, int status, String said) {
        farm.write("a/job.sh", job);
        farm.write("jobs.txt", "a job.sh\na job.sh\n");
        Farm.Result result = farm.run("-np", "1", "jobs.txt", "/bin/bash", option);
        assertThat(result.status()).isEqualTo(status);
        assertThat(result.err()).contains(said);
    }

    @Test
    void aMissingDirectoryIsNoSuccess() {
        farm.write("jobs.txt", "nodir x\na ok.sh\n");
        assertThat(farm.run("jobs.txt", "bash").status()).isEqualTo(1);
        assertThat(farm.column("state")).containsExactly("not-started", "succeeded");
    }

    @Test
    void aProgramThatCannotStartSaysWhy() {
        farm.write("jobs.txt", "a x\n");
        farm.write("plain", "#!/bin/sh\n");
        Farm.Result result = farm.run("jobs.txt", "plain");
        assertThat(result.status()).isEqualTo(126);
        assertThat(result.err()).contains("chmod");
    }

    @Test
    void namesStayTextAndBytesInAnyLocale() {
        farm.script("show", "printf '[%s]' \"$@\" \"${PWD##*/}\" \"$ODD\" | od -An -c | tr -d ' \\n'");
        Farm.Result result = farm.bash(
                "mkdir $'d\\xff \\xc3\\xa9'; printf '\"d\\xff \\xc3\\xa9\" $x;y\\n' > $'j\\xfe'; "
                        + "LC_ALL=C ODD=$'\\xfd' scheduler $'j\\xfe' ./show --quiet -- $'\\xfc' @x && cat d*/'$x;y.slog'");
        assertThat(result.out()).isEqualTo("[374][@x][$x;y][d377303251][375]");
    }

    @Test
    void aJobIsToldWhoItIs() {
        farm.script(
                "show",
                "echo $SCHEDULER_JOB $SCHEDULER_ATTEMPT $SCHEDULER_WORKER $SCHEDULER_CORES"
                        + " ${OMP_NUM_THREADS-none} ${SCHEDULER_DEADLINE-none} $(($1 - SCHEDULER_SEED)) \"${@:2}\"");
        farm.write("jobs.txt", "a in/../x.dat -- {.} {/}\na y cores=2 -- {cores}\n");
        farm.write("a/in/keep", "");
        assertThat(farm.run("-j2", "jobs.txt", "show", "--", "{seed}").status()).isZero();
        assertThat(farm.read("a/x.dat.slog")).isEqualTo("1 1 1 1 none none 0 in/../x x.dat\n");
        assertThat(farm.read("a/y.slog")).isEqualTo("2 1 1 2 2 none 0 y 2\n");
    }

    @Test
    void anMpiInAJobWithCoresBindsNoRankUnlessTheUserChoseABinding() {
        farm.script(
                "show", "echo $OMPI_MCA_hwloc_base_binding_policy,$PRTE_MCA_hwloc_default_binding_policy,$I_MPI_PIN");
        farm.write("jobs.txt", "a plain\na wide cores=1\n");
        farm.bash("scheduler jobs.txt ./show");
        assertThat(farm.read("a/plain.slog")).isEqualTo(",,\n");
        assertThat(farm.read("a/wide.slog")).isEqualTo("none,none,off\n");
        farm.bash("OMPI_MCA_hwloc_base_binding_policy=core I_MPI_PIN_DOMAIN=omp scheduler jobs.txt ./show");
        assertThat(farm.read("a/wide.slog")).isEqualTo("core,,\n");
    }

    @Test
    void fileMayBeStdinAndStderrMayGoToAFile() {
        farm.write("jobs.txt", "a ok.sh\n");
        Farm.Result result = farm.run("jobs.txt", "/bin/bash", "--stdin", "--stderr", "file");
        assertThat(result.out()).contains("/bin/bash < ok.sh > ok.sh.slog");
        assertThat(farm.read("a/ok.sh.elog")).isEqualTo("err\n");
        farm.run("jobs.txt", "/bin/bash", "--stderr", "merge");
        assertThat(farm.read("a/ok.sh.slog")).startsWith("out\nerr\n");
    }

    @Test
    void underShellFileIsExpandedAsInTheOriginal() {
        farm.write("jobs.txt", "a o*.sh\na $CASE.in\n");
        farm.environment.put("CASE", "seven");
        assertThat(farm.run("jobs.txt", "/bin/echo", "--shell").status()).isZero();
        assertThat(farm.read("a/o*.sh.slog")).isEqualTo("ok.sh\n");
        assertThat(farm.read("a/seven.in.slog")).isEqualTo("seven.in\n");
    }

    @Test
    void commandsAndPipedLists() {
        farm.write("jobs.txt", "echo {a,b} | tr a c\n");
        assertThat(farm.run("jobs.txt", "--commands").status()).isZero();
        assertThat(farm.read("jobs.txt.run/logs/1/1.slog")).isEqualTo("c b\n");
        assertThat(farm.bash("echo 'echo ran' | scheduler - --commands --quiet && scheduler log scheduler-*.run")
                        .out())
                .isEqualTo("ran\n");
        Farm.Result piped = farm.bash("scheduler <(echo a ok.sh) bash");
        assertThat(piped.status()).isZero();
        assertThat(piped.err()).contains("keeps no journal");
    }

    @Test
    void badInputGetsOneMessageAndChangesNothing() throws IOException {
        farm.write("a/ok.sh.slog", "precious");
        farm.write("jobs.txt", "a ok.sh\n");
        farm.write("empty.txt", "# none\n");
        farm.write("late.txt", "a ok.sh\na,ok.sh\n");
        Files.writeString(farm.path("wide.txt"), "a ok.sh\n", StandardCharsets.UTF_16);
        for (List<String> bad : List.of(
                List.of("nope.txt: no such file", "nope.txt", "bash"),
                List.of("no jobs", "empty.txt", "bash"),
                List.of("late.txt:2: ", "late.txt", "bash"),
                List.of("UTF-16", "wide.txt", "bash"),
                List.of("binary", "/bin/bash", "jobs.txt"),
                List.of("`nope` doesn't exist", "jobs.txt", "nope"),
                List.of("executable is missing", "jobs.txt"),
                List.of("unknown option `--keep`", "jobs.txt", "bash", "--keep"),
                List.of("--grace: `10` is ambiguous", "jobs.txt", "bash", "--grace", "10"),
                List.of("exclude each other", "jobs.txt", "bash", "-noexit", "--keep-going"))) {
            Farm.Result result = farm.run(bad.subList(1, bad.size()).toArray(String[]::new));
            assertThat(result.status()).as("%s", bad).isEqualTo(2);
            assertThat(result.out()).isEmpty();
            assertThat(result.err()).hasLineCount(1).contains(bad.get(0));
        }
        assertThat(farm.read("a/ok.sh.slog")).isEqualTo("precious");
        assertThat(farm.directory()).isDirectoryNotContaining("glob:**.run");
    }

    @ParameterizedTest
    @CsvSource({"INT,130", "TERM,143", "KILL,137"})
    void noJobOutlivesTheFarm(String signal, int status) {
        farm.write(
                "a/tough.sh",
                "trap '' TERM; setsid bash -c 'echo $$ > ../child; exec sleep 1000' & echo $$ > ../pid; wait");
        farm.write("jobs.txt", "a tough.sh\n");
        Farm.Running run = farm.start("jobs.txt", "bash", "--grace", "0.2s");
        farm.awaitFile("child");
        farm.awaitFile("pid");
        run.signal(signal);
        assertThat(run.finish().status()).isEqualTo(status);
        farm.awaitGone("pid");
        farm.awaitGone("child");
        assertThat(farm.column("state")).containsExactly("interrupted");
    }

    @Test
    void aLeftoverThatHadToBeKilledIsNamed() {
        farm.write(
                "a/leaves.sh", "(exec sleep 1000) & echo $! > ../pid; until grep -q sleep /proc/$!/comm; do :; done");
        farm.write("jobs.txt", "a leaves.sh\n");
        Farm.Result result = farm.run("jobs.txt", "bash", "--grace", "0.2s");
        assertThat(result.status()).isZero();
        assertThat(result.err()).containsPattern("warning: jobs.txt:1: .*sleep");
        assertThat(farm.isAlive("pid")).isFalse();
    }

    @Test
    void aTerminalGetsAProgressBar() {
        farm.write("a/wait.sh", "until grep -q 0/1 ../screen; do sleep 0.05; done");
        farm.write("jobs.txt", "a wait.sh\n");
        assertThat(farm.bash("script -qefc 'scheduler jobs.txt bash' screen").status())
                .isZero();
        assertThat(farm.read("screen")).contains("\r\033[K");
    }

    @Test
    void saysItsVersionAndOptions() {
        assertThat(farm.run("--version").out()).matches("scheduler \\d+\\.\\d+\\.\\d+\n");
        assertThat(farm.run("--help").out()).contains("-nostdout", "--resume", "status", "Exit status");
    }
}
