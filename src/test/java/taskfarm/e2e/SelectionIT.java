package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.os.ThisProcess;

/** Selecting jobs for a run, for {@code results} and for {@code log}, and what a run says of the one before it. */
class SelectionIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void writeJobs() {
        farm.write("jobs.txt", "# five jobs\n. a\n. b\n. c\n. d\n. e\n");
        farm.script(
                "sim",
                "echo $1 >>ran; printf \"out $1 $SCHEDULER_ATTEMPT;\"; [[ ! -e $1.why ]] || { cat $1.why >&2; exit 1; }");
    }

    private Farm.Result run(String... options) {
        farm.write("ran", "");
        return farm.run(Stream.concat(Stream.of("jobs.txt", "./sim", "-j", "1"), Stream.of(options))
                .toArray(String[]::new));
    }

    @Test
    void aFewLinesAreTriedAndThePrintedCommandRunsTheRest() {
        Farm.Result trial = run("--lines", "2-3");
        assertThat(trial.status()).isZero();
        assertThat(farm.column("state")).containsExactly("succeeded", "succeeded", "pending", "pending", "pending");

        assertThat(farm.bash(trial.err().replaceAll("(?s).*jobs left: ", "")).status())
                .isZero();
        assertThat(farm.read("ran")).isEqualTo("a\nb\nc\nd\ne\n");
    }

    @Test
    void onlyTheFailuresWithOneMessageRunAgainAndOnlyTheyAreJudged() {
        farm.write("b.why", "no licence\n");
        farm.write("d.why", "diverged\n");
        run("--keep-going");
        assertThat(farm.run("log", "jobs.txt", "--failed", "--stderr").out()).isEqualTo("no licence\ndiverged\n");
        assertThat(farm.run(
                                "results",
                                "jobs.txt.run/",
                                "--matching",
                                "licen[cs]e",
                                "--columns",
                                "line,stderr",
                                "--format",
                                "tsv")
                        .out())
                .isEqualTo("line\tstderr\n3\tno licence\n");

        Farm.Result retry = farm.run("retry", "jobs.txt", "--matching", "no licence");
        assertThat(retry.status()).isEqualTo(75);
        assertThat(farm.bash("rm b.why ran; " + retry.out()).status()).isZero();

        assertThat(farm.read("ran")).isEqualTo("b\n");
        assertThat(farm.column("state")).containsExactly("succeeded", "succeeded", "succeeded", "failed", "succeeded");
    }

    @Test
    void aSuccessRunsAgainOnlyWithRedoAndLogJoinsTheLatestOutputs() {
        run();
        assertThat(run("--lines", "4").err()).contains("--redo");
        assertThat(farm.read("ran")).isEmpty();

        run("--lines=4", "--redo");

        assertThat(farm.run("log", "jobs.txt"))
                .isEqualTo(new Farm.Result(0, "out a 1;out b 1;out c 2;out d 1;out e 1;", ""));
        assertThat(farm.bash("rm e.slog; scheduler log jobs.txt").status()).isOne();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--lines 99|no job matches --lines 99",
                "--lines 3-1|runs backwards",
                "--state done|choose from pending",
                "--matching (|Unclosed group",
                "--state failed|no job matches --state failed"
            })
    void aWrongSelectionChangesNothing(String selection, String cause) {
        run();
        String before = farm.bash("cat jobs.txt.run/journal*").out();

        for (String command : List.of(
                "jobs.txt ./sim", "check jobs.txt ./sim", "log jobs.txt", "retry jobs.txt", "cancel jobs.txt")) {
            Farm.Result result = farm.run((command + " " + selection).split(" "));
            assertThat(result.status()).as(command).isEqualTo(2);
            assertThat(result.err()).as(command).contains(cause);
        }
        assertThat(farm.bash("cat jobs.txt.run/journal*").out()).isEqualTo(before);
    }

    @Test
    void jobFilesThatAreNamedLikeTheNewCommandsStillRun() {
        farm.write("log", ". a\n");
        farm.write("retry", "echo command >>ran\n");

        assertThat(farm.run("log", "./sim").status()).isZero();
        assertThat(farm.run("retry", "--commands").status()).isZero();
        assertThat(farm.read("ran")).isEqualTo("a\ncommand\n");
        assertThat(farm.run("log", "log").out()).isEqualTo("out a 1;");
    }

    @Test
    void aFileNamedLogIsNotRunWithAnExecutableList() {
        farm.script("list.sh", "echo hello");
        farm.bash("scheduler list.sh --commands --run-dir elsewhere >log");

        assertThat(farm.run("log", "list.sh", "--run-dir", "elsewhere").out()).isEqualTo("hello\n");
    }

    @Test
    void aRequeuedScriptWithTwoSelectionsRunsBoth() {
        farm.environment.putAll(
                Map.of("LSB_JOBID", "77", "LSB_MCPU_HOSTS", ThisProcess.hostName() + " 1", "LSB_RESTART", "Y"));
        run("--lines", "2");

        assertThat(run("--lines", "3").status()).isZero();
        assertThat(farm.read("ran")).isEqualTo("b\n");
    }

    @Test
    void followingAJobShowsAllOfEachAttempt() {
        farm.write(
                "jobs.txt",
                "n=$SCHEDULER_ATTEMPT; echo try $n; until [[ -e go$n ]]; do sleep 0.05; done; echo end $n; ((n == 2))\n");
        farm.start("jobs.txt", "--commands", "--retries", "1");
        Farm.Running log = farm.start("log", "jobs.txt", "--follow");
        Farm.until("the first attempt is followed", () -> log.out().equals("try 1\n"));
        farm.bash("touch go2 go1");

        assertThat(log.finish().out()).isEqualTo("try 1\nend 1\ntry 2\nend 2\n");
    }

    @Test
    void aResumeNamesADeletedFileAndTheCommandThatMakesItAgain() {
        farm.write("jobs.txt", ". a expect=a.out\n. b expect=b.out\n");
        farm.script("sim", "echo $2 >>ran; echo $1 >$2.out");
        run("--", "it's -- x");
        farm.bash("rm b.out");

        String warning = run("--resume", "--", "it's -- x")
                .err()
                .lines()
                .filter(line -> line.contains("warning"))
                .findFirst()
                .orElseThrow();

        assertThat(warning).contains("`b.out` of line 2");
        assertThat(farm.bash(warning.replaceFirst(".*again: ", "")).status()).isZero();
        assertThat(farm.read("ran")).isEqualTo("b\n");
    }

    @Test
    void aRunThatAFailureEndsNamesKeepGoingAndAPlainRunOverItNamesResume() {
        farm.write("a.why", "bad\n");
        assertThat(farm.run("submit", "jobs.txt", "./sim", "-j", "1", "--backend", "local", "--wait")
                        .err())
                .contains("--keep-going");
        farm.bash("rm a.why");

        assertThat(run().err()).contains("unfinished. Without --resume");
        assertThat(run().err()).doesNotContain("--resume");
    }
}
