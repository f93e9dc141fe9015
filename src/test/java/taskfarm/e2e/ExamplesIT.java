package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The examples run as their comments say. */
class ExamplesIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void theShippedExamplesRun() {
        farm.bash("cp -r '" + Farm.HOME + "/jobfiles' .");

        assertThat(farm.run("-np", "3", "jobfiles/jobs.txt", "/bin/bash").status())
                .isZero();
        assertThat(farm.read("jobfiles/02dir/job2.sh.slog")).startsWith("job 2 ran in " + farm.path("jobfiles/02dir"));

        assertThat(farm.run("jobfiles/commands.txt", "--commands").status()).isZero();
        assertThat(farm.read("jobfiles/commands.txt.run/logs/1/1.slog")).isEqualTo("999\n");

        assertThat(farm.run("jobfiles/pi.txt", "awk", "--", "-f").status()).isZero();
        JsonNode rows = farm.json("results", "jobfiles/pi.txt", "--extract", "pi = (.*)", "--format", "json");
        assertThat(rows.get(3).get("value").asDouble()).isCloseTo(Math.PI, within(0.05));
    }
}
