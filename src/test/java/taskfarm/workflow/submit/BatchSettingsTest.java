package taskfarm.workflow.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pbs   | -q long              | long
            pbs   | -p 10                | given
            slurm | -q long              | given
            slurm | -pgpu                | gpu
            slurm | --qos=a -p gpu,big   | gpu,big
            slurm | --partition=gpu      | gpu
            slurm | --partition gpu      | gpu
            slurm | --mem-per-cpu=1G     | given
            """)
    void theQueueThatADirectiveNamesIsTheOneToSizeFor(String system, String directive, String queue) {
        BatchSettings choices =
                new BatchSettings("", 0, Duration.ZERO, "given", "", "", List.of(directive), List.of(), 0, 0);

        assertThat(choices.withQueueOfDirectives(system).queue()).isEqualTo(queue);
    }
}
