package taskfarm.workflow.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SerializationTest {
    @Test
    void valuesComeBackWithTheirType() throws Exception {
        for (Object value : Arrays.asList(-7, Long.MIN_VALUE, -0.0, Double.NaN, 1.5f, "ab", List.of(1L), null)) {
            assertThat(Serialization.read(Serialization.of(value), null)).isEqualTo(value);
        }
    }
}
