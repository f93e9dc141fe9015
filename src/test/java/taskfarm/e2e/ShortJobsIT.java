package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real short jobs, which their workers get ahead of time. */
class ShortJobsIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @BeforeEach
    void listJobs() {
        farm.bash("seq -f '. %g' 600 >jobs.txt");
    }

    @Test
    void aKilledMasterRepeatsOnlyTheJobThatWasRunning() {
        farm.script("job", "echo $1 >>ran; [[ $1 != 400 || -e again ]] || kill -9 $PPID");
        assertThat(farm.run("jobs.txt", "./job", "-j", "1", "--pack-logs").status())
                .isEqualTo(137);
        assertThat(farm.read("jobs.txt.run/journal-0001-0001.log")).contains(" passed\t");
        assertThat(farm.json("status", "jobs.txt", "--json").get("succeeded").asInt())
                .isEqualTo(399);
        farm.write("again", "");

        assertThat(farm.run("jobs.txt", "./job", "--resume").status()).isZero();

        assertThat(farm.read("ran").lines().filter(line -> !line.equals("400")))
                .hasSize(599)
                .doesNotHaveDuplicates();
    }

    @Test
    void nothingStartsAfterAFailure() {
        farm.script("job", "echo $1 >>ran; (($1 != 300))");

        assertThat(farm.run("jobs.txt", "./job", "-j", "1", "-nostdout").status())
                .isEqualTo(1);

        assertThat(farm.read("ran").lines()).hasSize(300).endsWith("300");
        assertThat(farm.column("attempts").subList(300, 600)).containsOnly("0");
    }

    @Test
    void theJobsBehindALongOneRunElsewhere() {
        farm.script(
                "job", "if (($1 == 300)); then until (($(wc -l <ran) == 599)); do sleep 0.05; done; fi; echo $1 >>ran");

        assertThat(farm.run("jobs.txt", "./job", "-j", "2", "-nostdout").status())
                .isZero();

        assertThat(farm.read("ran").lines()).hasSize(600).doesNotHaveDuplicates();
        assertThat(farm.column("attempts")).containsOnly("1");
    }
}
