package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;

/** {@code add}, {@code --stay}, and lines that are appended by other means. */
class AddIT {
    private static final String HOLD = "echo >started; until [[ -e go ]]; do sleep 0.05; done";

    @RegisterExtension
    final Farm farm = new Farm();

    private Running live(String list, String... words) {
        farm.write("jobs.txt", list);
        farm.bash("chmod 644 jobs.txt");
        List<String> all = new ArrayList<>(List.of("jobs.txt", "-j", "2"));
        all.addAll(List.of(words));
        Running run = farm.start(all.toArray(String[]::new));
        Farm.until("the run has begun", () -> farm.read("jobs.txt.run/journal-0001-0001.log")
                .contains("began"));
        return run;
    }

    private Result add(String... words) {
        List<String> all = new ArrayList<>(List.of("add", "jobs.txt"));
        all.addAll(List.of(words));
        return farm.run(all.toArray(String[]::new));
    }

    @Test
    void aPoolReturnsEachJobsStdoutAndStatusUntilItIsCancelled() {
        Running pool = live("", "--commands", "--stay");

        assertThat(add("--wait", "printf 'a\\0b'")).isEqualTo(new Result(0, "a\0b", ""));
        Result failed = add("--wait", "sleep 0.2; echo one", "echo two; echo why >&2; exit 3", "exit 4");
        assertThat(failed.status()).isEqualTo(3);
        assertThat(failed.out()).isEqualTo("one\ntwo\n");
        assertThat(failed.err()).contains("why", "jobs.txt:3: failed", "jobs.txt:4: failed");
        assertThat(farm.bash("printf '# note\\r\\necho piped' | scheduler add jobs.txt --wait")
                        .out())
                .isEqualTo("piped\n");

        Running waiting = farm.start("add", "jobs.txt", "--wait", HOLD);
        farm.awaitFile("started");
        farm.run("cancel", "jobs.txt");
        assertThat(pool.finish().status()).isEqualTo(143);
        assertThat(pool.err()).contains("ended early: stopped by SIGTERM");
        assertThat(waiting.finish().status()).isEqualTo(75);
        assertThat(waiting.err()).contains("the run ended with 1 added job unfinished");
    }

    /** Its launcher is slow, so that the next command is up before it. */
    private Running justLaunched(String... words) {
        farm.bash("rm -f launched; : >jobs.txt; chmod 644 jobs.txt");
        List<String> command = new ArrayList<>(List.of(
                "env", "JAVA_HOME=" + farm.slowJava(), Farm.SCHEDULER, "-j", "1", "jobs.txt", "--commands", "--stay"));
        command.addAll(List.of(words));
        Running pool = farm.startCommand(command);
        farm.awaitFile("launched");
        return pool;
    }

    @Test
    void aPoolThatWasJustLaunchedIsWaitedFor() {
        Running pool = justLaunched();
        assertThat(add("--wait", "env A=1 B=2 printenv B")).isEqualTo(new Result(0, "2\n", ""));
        farm.run("cancel", "jobs.txt");
        assertThat(pool.finish().status()).isEqualTo(143);
        assertThat(pool.err()).contains("1 succeeded").doesNotContain("ended early");

        pool = justLaunched("--run-dir", "other");
        assertThat(farm.run("cancel", "jobs.txt", "--run-dir=./other").out()).startsWith("cancelled");
        assertThat(pool.finish().status()).isEqualTo(143);
    }

    @Test
    void anAddedLineCannotOverwriteTheExecutable() {
        farm.script("made.slog", "echo $1");
        live("", "./made.slog", "--stay");
        Result refused = add(". made");
        assertThat(refused.status()).isEqualTo(75);
        assertThat(refused.err()).contains("could overwrite");
        assertThat(add("--wait", ". other").out()).isEqualTo("other\n");
    }

    @Test
    void aPlainRunTakesLinesAndAResumeKnowsThem() {
        farm.script("job", "echo \"$SCHEDULER_JOB $*\" | tee -a ran; [[ $1 != hold ]] || { " + HOLD + "; }");
        Running run = live(". hold", "./job");

        assertThat(add("--wait", ". in", ". in", ". in -- x").out()).isEqualTo("2 in\n3 in\n4 in x\n");
        assertThat(farm.read("in.3.slog")).isEqualTo("3 in\n");
        Result refused = add(". fine", ". bad cores=many");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("LINE:2: cores=", "Nothing was added");
        assertThat(add("--wait", "nowhere in").status()).isEqualTo(1);
        farm.write("go", "");

        assertThat(run.finish().status()).isEqualTo(1);
        assertThat(farm.read("jobs.txt")).isEqualTo(". hold\n. in\n. in\n. in -- x\nnowhere in\n");
        assertThat(farm.run("jobs.txt", "./job", "--resume").err()).contains("4 already succeeded; 0 new");
        assertThat(farm.read("ran").lines()).hasSize(4);
    }

    @Test
    void concurrentAddsEachGetTheirOwnJob() {
        live("true", "--commands", "--stay");
        List<Running> adds = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            adds.add(farm.start("add", "jobs.txt", "--wait", "echo $SCHEDULER_JOB"));
        }
        assertThat(adds.stream().map(add -> add.finish().out().strip()))
                .containsExactlyInAnyOrder("2", "3", "4", "5", "6", "7");
    }

    @Test
    void aBadLineIsReportedAndAnEditEndsTheIntake() {
        Running pool = live(". first\n", "/bin/echo", "--stay");
        farm.bash("printf '. bad mem=2\\n\\0\\n. good\\n. hal' >>jobs.txt");
        farm.awaitFile("good.slog");
        farm.bash("echo f >>jobs.txt");
        farm.awaitFile("half.slog");
        assertThat(pool.err()).contains("jobs.txt:2: mem=", "jobs.txt:3: this is not plain text");

        farm.bash("sed -i 's/first/a much longer name than the one before/' jobs.txt");
        Farm.until("it has warned", () -> pool.err().contains("edited or replaced"));
        Result late = add(". late");
        assertThat(late.status()).isEqualTo(2);
        assertThat(late.err()).contains("nothing was added", "edited or replaced");
        farm.run("cancel", "jobs.txt");
        assertThat(pool.finish().err()).containsOnlyOnce("edited or replaced");
        assertThat(farm.column("file")).containsExactly("first", "good", "half");
    }

    @Test
    void whatCameWhileOthersCouldWriteIsNeverTaken() {
        Running pool = live("", "/bin/echo", "--stay");
        farm.bash("chmod g+w jobs.txt; echo '. theirs' >>jobs.txt");
        Farm.until("it has warned", () -> pool.err().contains("others can write"));
        Result refused = add(". mine");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("nothing was added", "chmod go-w");

        farm.bash("chmod go-w jobs.txt");
        assertThat(add("--wait", ". mine").out()).isEqualTo("mine\n");
        assertThat(farm.column("file")).containsExactly("mine");
    }

    @Test
    void aRunThatIsEndingIsNoSuccess() {
        Running run = live(HOLD + "\nfalse\n", "--commands", "--max-failures", "1");
        Farm.until("a job has failed", () -> run.out().contains("ERROR"));

        Result late = add("touch late");
        assertThat(late.status()).isEqualTo(75);
        assertThat(late.err()).contains("it is ending");
        farm.write("go", "");
        assertThat(run.finish().err()).contains("too late for this run");
        assertThat(farm.exists("late")).isFalse();
    }

    @Test
    void aMasterThatDiesBeforeItLooksLeavesNoAddHanging() {
        Running pool = live("", "--commands", "--stay");
        pool.signal("STOP");
        Running add = farm.start("add", "jobs.txt", "true");
        farm.awaitFile("jobs.txt");
        pool.signal("KILL");

        assertThat(add.finish().status()).isEqualTo(75);
        assertThat(add.err()).contains("it has just ended");
    }

    @Test
    void withNoLiveRunItAppendsAndSaysSo() {
        Result made = add("a in");
        assertThat(made.status()).isZero();
        assertThat(made.out()).startsWith("jobs.txt:1: added 1 job; no run is live");
        assertThat(add("--wait", "b in").status()).isEqualTo(75);
        assertThat(add("# only this").status()).isEqualTo(2);
        assertThat(add("--commands", "make CC=gcc X=1").status()).isZero();
        assertThat(farm.read("jobs.txt")).isEqualTo("a in\nb in\nmake CC=gcc X=1\n");
    }
}
