package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Result;
import taskfarm.e2e.Farm.Running;

/** What the tests share that run the built distribution on the test cluster. */
abstract class OnCluster {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    static final String RUN = "scheduler jobs.txt ./job";

    @RegisterExtension
    final Farm farm = new Farm();

    final Witness jobs = new Witness(farm);
    private boolean damaged;
    private int submitted;
    private String account = "";

    /** A batch job, whose files are named after it. */
    record Batch(Farm farm, String id, String name) {
        String err() {
            return farm.read(name + ".err");
        }

        Result finish() {
            Farm.until("the batch script has ended", () -> farm.read(name + ".status")
                    .contains("\n"));
            int status = Integer.parseInt(farm.read(name + ".status").strip());
            return new Result(status, farm.read(name + ".out"), err());
        }
    }

    @BeforeEach
    void enterCluster() {
        Map<String, String> variables = cluster.variables();
        farm.environment.putAll(variables);
        farm.environment.put("PATH", Farm.HOME.resolve("bin") + ":" + variables.get("PATH"));
    }

    @AfterEach
    void leaveCluster() {
        if (damaged || !cluster.on("head", "squeue", "-h").stdout().isEmpty()) {
            cluster.restart();
        }
        assertThat(farm.read("overlaps")).as("jobs that ran twice at once").isEmpty();
    }

    /** The next test gets a new cluster. */
    TestCluster damage() {
        damaged = true;
        return cluster;
    }

    /** This test's cluster has these lines in its slurm.conf. */
    void configure(String... settings) {
        damage().restart(settings);
    }

    /** The test's further lines run as an ordinary user. Returns the distribution that they find. */
    Path becomeUser() {
        account = "user@";
        return cluster.admitUser(farm);
    }

    /** The shell stays, because nsenter would stop for good along with a child of its own that is frozen. */
    Running start(String host, String line) {
        return farm.startCommand(cluster.line(account + host, "bash", "-c", line + "; exit"));
    }

    Result run(String host, String line) {
        return start(host, line).finish();
    }

    /** The output of a line that must succeed. */
    String ask(String host, String line) {
        return exited(0, run(host, line)).out().strip();
    }

    Running salloc(String options, String line) {
        return start("head", "exec salloc --quiet --no-kill " + options + " " + line);
    }

    /** The script outlives SLURM's TERM, so as to note the line's exit status. */
    Batch sbatch(String options, String line) {
        String name = "batch" + ++submitted;
        farm.script(name, "trap : TERM\n" + line + "\necho $? >" + name + ".status");
        String files = " --open-mode=append -o " + name + ".out -e " + name + ".err ";
        return new Batch(farm, ask("head", "sbatch --parsable --no-kill " + options + files + name), name);
    }

    void signal(String name, Witness.Start start) {
        ask(start.host(), "kill -" + name + " " + start.agent());
    }

    JsonNode statusFrom(String host) throws IOException {
        return new ObjectMapper().readTree(ask(host, "scheduler status jobs.txt --json"));
    }

    /** No agent, guardian or launcher is left there. */
    void awaitNothingLeft(String... hosts) {
        for (String host : hosts) {
            Farm.until(
                    "nothing of the farm is left on " + host, () -> !cluster.on(host, "ps", "-e", "-ww", "-o", "args")
                            .stdout()
                            .matches("(?s).*(taskfarm|scheduler).*"));
        }
    }

    static Result exited(int status, Result result) {
        assertThat(result.status()).as(result.err()).isEqualTo(status);
        return result;
    }
}
