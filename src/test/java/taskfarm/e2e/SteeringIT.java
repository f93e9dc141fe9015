package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code cancel}, {@code retry} and {@code log --follow} on a live run. A job ends when its file {@code go-NAME} exists. */
class SteeringIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void writeJobs() {
        farm.write("jobs.txt", ". a\n. b\n. c\n. d\n");
        farm.script("sim", """
            trap 'exit 0' TERM
            echo $1 >>ran; echo "$1 begins"; echo $$ >$1.pid
            until [[ -e go-$1 ]]; do sleep 0.05; done
            [[ ! -s go-$1 ]] || { cat go-$1 >&2; exit 1; }
            echo "$1 ends"
            """);
    }

    private Farm.Running start(String... options) {
        Farm.Running run = farm.start(Stream.concat(Stream.of("jobs.txt", "./sim", "-j", "1"), Stream.of(options))
                .toArray(String[]::new));
        farm.awaitFile("a.pid");
        return run;
    }

    private void release(String... jobs) {
        Stream.of(jobs).forEach(job -> farm.write("go-" + job, ""));
    }

    @Test
    void cancelledJobsAreNoSuccessTheRunGoesOnAndResumeRunsThem() {
        Farm.Running run = start();
        assertThat(farm.json("status", "jobs.txt", "--json")
                        .at("/oldest_running/0/log")
                        .asText())
                .isEqualTo(farm.path("a.slog").toString());

        assertThat(farm.run("cancel", "jobs.txt", "--lines", "1,3").out())
                .isEqualTo("cancelled 2 jobs: 1 running, 1 waiting\n");
        farm.awaitGone("a.pid");
        release("a", "b", "c", "d");

        assertThat(run.finish().status()).isOne();
        assertThat(farm.column("state")).containsExactly("cancelled", "succeeded", "cancelled", "succeeded");
        assertThat(farm.json("status", "jobs.txt", "--json").get("failed").asInt())
                .isEqualTo(2);
        assertThat(farm.run("jobs.txt", "./sim", "-j", "1", "--resume").status())
                .isZero();
        assertThat(farm.read("ran")).isEqualTo("a\nb\nd\na\nc\n");
    }

    @Test
    void aRequestThatEndsTheRunIsStillAnswered() {
        farm.write("jobs.txt", ". a\n");
        Farm.Running run = start("-noexit");

        assertThat(farm.run("cancel", "jobs.txt", "--state", "running").out()).startsWith("cancelled 1 job");
        assertThat(run.finish().status()).isZero();
        assertThat(farm.bash("ls jobs.txt.run").out()).doesNotContain("reply", "request");
    }

    @Test
    void failuresAreRetriedByTheirMessageAndWaitingJobsMoveToTheFront() {
        farm.write("go-a", "no licence\n");
        Farm.Running run = start("--keep-going");
        farm.awaitFile("b.pid");
        release("a", "c", "d");

        assertThat(farm.run("retry", "jobs.txt", "--matching", "diverged").status())
                .isEqualTo(2);
        assertThat(farm.run("retry", "jobs.txt", "--lines", "2").err()).contains("nothing was retried: 1 running");
        assertThat(farm.run("retry", "jobs.txt", "--matching", "licence").out()).contains("1 to run again");
        assertThat(farm.run("retry", "jobs.txt", "--lines", "4").out()).contains("1 waiting");
        release("b");

        assertThat(run.finish().status()).isZero();
        assertThat(farm.read("ran")).isEqualTo("a\nb\nd\na\nc\n");
    }

    @Test
    void aDrainedSubmissionFinishesItsRunningJobAndItsChainStops() {
        Farm.Running submit =
                farm.start("submit", "jobs.txt", "./sim", "-j", "1", "--backend", "local", "--chain", "2", "--wait");
        farm.awaitFile("a.pid");

        assertThat(farm.run("cancel", "jobs.txt", "--drain").out())
                .contains("1 running job may finish, and 3 will be left");
        assertThat(farm.run("retry", "jobs.txt", "--lines", "4").status()).isEqualTo(75);
        release("a", "b", "c", "d");

        assertThat(submit.finish().status()).isEqualTo(75);
        assertThat(farm.column("state")).containsExactly("succeeded", "pending", "pending", "pending");
        assertThat(farm.run("jobs.txt", "./sim", "--resume").status()).isZero();
    }

    @Test
    void aSelectionARedoAndACancellationHoldThroughAChain() {
        release("a", "b", "c", "d");
        farm.run("jobs.txt", "./sim", "-j", "1");
        farm.bash("rm ran *.pid go-b go-c");
        Farm.Running submit = farm.start(
                "submit",
                "jobs.txt",
                "./sim",
                "-j",
                "1",
                "--backend",
                "local",
                "--chain",
                "1",
                "--wait",
                "--lines",
                "1-3",
                "--state",
                "succeeded",
                "--redo");
        farm.awaitFile("b.pid");
        farm.run("cancel", "jobs.txt", "--lines", "3");

        farm.write("jobs.txt", ". a\n. b -- edited\n. c\n. d\n");
        String claim = farm.read("jobs.txt.run/master-0002.claim");
        Farm.kill("KILL", Long.parseLong(claim.replaceFirst("(?s).*\tpid=(\\d+).*", "$1")));
        farm.awaitGone("b.pid");
        release("b", "c");

        assertThat(submit.finish().status()).isOne();
        assertThat(farm.read("ran")).isEqualTo("a\nb\nb\n");
        assertThat(farm.column("state")).containsExactly("succeeded", "succeeded", "cancelled", "succeeded");
    }

    @Test
    void logFollowsEachJobInTurnAndAddWaitHearsOfACancellation() {
        start("--stay");
        Farm.Running log = farm.start("log", "jobs.txt", "--lines", "1-2", "--follow");
        Farm.Running added = farm.start("add", "jobs.txt", "--wait", ". e");
        Farm.until("the first line is shown", () -> log.out().equals("a begins\n"));
        release("a", "b");

        assertThat(log.finish()).isEqualTo(new Farm.Result(0, "a begins\na ends\nb begins\nb ends\n", ""));
        Farm.until(
                "the added job is cancelled",
                () -> farm.run("cancel", "jobs.txt", "--lines", "5").status() == 0);
        assertThat(added.finish().status()).isOne();
        assertThat(added.err()).contains("cancelled");
    }

    @Test
    void jobsThatStartAThreadForEveryCpuGetOneWarning() {
        farm.write("Spin.java", """
            class Spin {
                public static void main(String[] args) {
                    for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
                        new Thread(() -> { while (true) { } }).start();
                    }
                }
            }
            """);
        farm.write("jobs.txt", ". Spin.java\n./ Spin.java -- 2\n");
        Farm.Running run = farm.start("jobs.txt", System.getProperty("java.home") + "/bin/java", "-j", "2");

        Farm.until("the warning has come", () -> run.err().contains("threads busy"));
        run.signal("TERM");

        assertThat(run.finish().err())
                .containsOnlyOnce("warning: the job on line")
                .contains("OMP_NUM_THREADS=1");
    }
}
