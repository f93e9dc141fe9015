package taskfarm.farm;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SilenceTest {
    @ParameterizedTest
    @CsvSource({"2, 200", "50, 5000", "79, 5000", "120, 15000", "3600, 450000"})
    void anAgentWhoseBeatsAreEchoedBeatsAtLeastEightTimesInATimeout(int timeoutSeconds, int millisApart) {
        Duration timeout = Duration.ofSeconds(timeoutSeconds);
        Silence silence = new Silence(timeout);
        List<Long> beats = new ArrayList<>();
        for (long now = 0; beats.size() < 3; now += Silence.period(timeout).toMillis()) {
            assertThat(silence.isTooLong()).isFalse();
            if (silence.callsForBeat()) {
                beats.add(now);
                silence.broken();
            }
        }
        assertThat(beats.get(2) - beats.get(1)).isEqualTo(millisApart);
        assertThat(Silence.betweenBeats(timeout)).hasMillis(millisApart);
    }

    @Test
    void withoutAnEchoItBeatsEachPeriodAndGivesUpAfterTheTimeout() {
        Silence silence = new Silence(Duration.ofMinutes(2));
        StringBuilder periods = new StringBuilder();
        while (!silence.isTooLong()) {
            periods.append(silence.callsForBeat() ? 'b' : '.');
        }
        assertThat(periods).hasToString(".." + "b".repeat(22));
    }
}
