package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import taskfarm.e2e.Farm;

/** What a job's start does to a whole run. */
class JobStartIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void aWorkerThatANamedPipeHeldTakesTheNextJob() {
        farm.write("jobs.txt", ". pipe timeout=0.1s\n. jobs.txt\n");
        Farm.Result result = farm.bash("mkfifo pipe && scheduler jobs.txt cat --stdin -j 1 --keep-going");
        assertThat(result.status()).as(result.err()).isEqualTo(1);
        assertThat(result.err()).contains("waiting for the file for stdin");
        assertThat(farm.column("state")).containsExactly("timeout", "succeeded");
    }

    @Test
    void termEndsARunThatWaitsForANamedPipeLongBeforeTheGrace() {
        farm.write("jobs.txt", ". pipe\n");
        farm.bash("mkfifo pipe.elog");
        Farm.Running run = farm.start("jobs.txt", "true", "--stderr", "file", "--grace", "1h");
        Farm.until("the first log is open", () -> farm.exists("pipe.slog"));
        run.signal("TERM");
        assertThat(run.finish().status()).isEqualTo(143);
        assertThat(farm.column("state")).containsExactly("interrupted");
    }

    @Test
    void aJobWithoutGpusKeepsTheLaunchsList() {
        farm.write("jobs.txt", ". own gpus=1\n. all\n");
        farm.environment.put("CUDA_VISIBLE_DEVICES", "3,5");
        farm.run("jobs.txt", "sh", "--", "-c", "echo $CUDA_VISIBLE_DEVICES");
        assertThat(farm.read("own.slog")).isIn("3\n", "5\n");
        assertThat(farm.read("all.slog")).isEqualTo("3,5\n");
    }
}
