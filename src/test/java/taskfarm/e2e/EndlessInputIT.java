package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndlessInputIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "yes '. a' | scheduler - /bin/true",
                "yes '. a' | scheduler check - /bin/true",
                "yes '. a' | scheduler submit - /bin/true --run-dir run --backend local",
                "yes true | scheduler add jobs.txt --commands",
                "yes '# a comment' | scheduler - /bin/true",
                "yes 1,2 | scheduler map sweep /bin/true --table /dev/stdin"
            })
    void isRefusedBeforeTheMemoryRunsOut(String line) {
        farm.environment.put("SCHEDULER_JAVA_OPTS", "-Xmx96m");
        Farm.Result result = farm.bash(line);
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).containsPattern("the farm's memory, whose limit is .*-Xmx1g|limit of 10 million jobs");
        assertThat(farm.directory()).isEmptyDirectory();
    }

    @Test
    void addKeepsAListWithinTenMillionJobs() {
        farm.bash("{ echo '# a comment'; yes : | head -n 9999999; } >jobs.txt");
        assertThat(farm.run("add", "jobs.txt", "--commands", "last").status()).isZero();
        Farm.Result result = farm.run("add", "jobs.txt", "--commands", "more");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("nothing was added", "limit of 10 million jobs");
        assertThat(farm.bash("tail -n 1 jobs.txt").out()).isEqualTo("last\n");
    }
}
