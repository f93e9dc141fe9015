package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm.Running;

/** The farm's stdout and stderr go to a pipe that nobody reads until the test says so. */
class UnreadOutputIT {
    private static final String FLOOD = "yes 'a line on stderr' >&2";

    @RegisterExtension
    final Farm farm = new Farm();

    private Running startUnread(String options) {
        farm.bash("mkfifo go");
        return farm.startCommand(List.of(
                "bash",
                "-c",
                "set -o pipefail; (echo $BASHPID >pid; exec scheduler jobs.txt ./job " + options
                        + ") 2>&1 | (read -r <go; cat >out)"));
    }

    private int read(Running run) {
        farm.bash("echo >go");
        return run.finish().status();
    }

    private void awaitEnd() {
        farm.awaitFile("started");
        Farm.until("the run has ended", () -> farm.json("status", "jobs.txt", "--json")
                .get("phase")
                .asText()
                .equals("ended"));
    }

    private void listJobs(String lines, String body) {
        farm.write("jobs.txt", lines);
        farm.script("job", "echo >>started; " + body);
    }

    @Test
    void timeoutsWorkAndMemoryStaysBounded() {
        listJobs(". a timeout=2s\n. b timeout=2s\n", FLOOD);
        Running run = startUnread("-j 2 --keep-going");

        awaitEnd();

        assertThat(farm.column("state")).containsExactly("timeout", "timeout");
        assertThat(read(run)).isEqualTo(1);
        assertThat(farm.path("out").toFile().length()).isBetween(1L << 20, 2L << 20);
    }

    @Test
    void theWalltimeSendsTheCheckpointSignal() {
        listJobs(". a checkpoint=USR1\n", "trap 'echo >saved; kill $!; exit 75' USR1; " + FLOOD + " & wait");
        Running run = startUnread("--walltime 8s --grace 2s");

        awaitEnd();

        assertThat(farm.exists("saved")).isTrue();
        assertThat(read(run)).isEqualTo(75);
    }

    @Test
    void termStopsTheJobsAndAnotherEndsTheWaitForTheReader() {
        listJobs(". a\n", "head -c 500000 /dev/zero >&2; echo $$ >flooded; exec sleep 600");
        Running run = startUnread("");
        farm.awaitFile("flooded");
        long pid = Long.parseLong(farm.read("pid").strip());

        Farm.kill("TERM", pid);

        farm.awaitGone("flooded");
        awaitEnd();
        Farm.until("the farm has given up its output", () -> {
            Farm.kill("TERM", pid);
            return !farm.isAlive("pid");
        });
        assertThat(read(run)).isEqualTo(143);
    }

    @Test
    void noJobStartsWhileMegabytesOfStdoutWaitAndNoLineIsLost() {
        int jobs = 3000;
        String directory = "./".repeat(1000);
        farm.write(
                "jobs.txt",
                IntStream.range(0, jobs)
                        .mapToObj(job -> directory + " job" + job + "\n")
                        .collect(Collectors.joining()));
        farm.bash("ln -s /bin/true job");
        Running run = startUnread("-j 2 -nostdout");

        Farm.until("the run stands still", () -> {
            JsonNode status = farm.exists("jobs.txt.run") ? farm.json("status", "jobs.txt", "--json") : null;
            return status != null
                    && status.get("succeeded").asInt() > 100
                    && status.get("succeeded")
                            .equals(farm.json("status", "jobs.txt", "--json").get("succeeded"));
        });

        assertThat(farm.json("status", "jobs.txt", "--json").get("pending").asInt())
                .isPositive();
        assertThat(read(run)).isZero();
        assertThat(farm.read("out").lines().filter(line -> line.contains("_seconds_")))
                .hasSize(jobs);
    }
}
