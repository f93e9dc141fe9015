package taskfarm.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeartbeatMonitorTest {
    @ParameterizedTest
    @CsvSource({"2, 200", "50, 5000", "79, 5000", "120, 15000", "3600, 450000"})
    void anAgentWhoseBeatsAreEchoedBeatsAtLeastEightTimesInATimeout(int timeoutSeconds, int millisApart) {
        Duration timeout = Duration.ofSeconds(timeoutSeconds);
        HeartbeatMonitor silence = new HeartbeatMonitor(timeout);
        List<Long> beats = new ArrayList<>();
        for (long now = 0;
                beats.size() < 3;
                now += HeartbeatMonitor.period(timeout).toMillis()) {
            assertThat(silence.tickAndCheckTimeout()).isFalse();
            if (silence.isBeatDue()) {
                beats.add(now);
                silence.heard();
            }
        }
        assertThat(beats.get(2) - beats.get(1)).isEqualTo(millisApart);
        assertThat(HeartbeatMonitor.betweenBeats(timeout)).hasMillis(millisApart);
    }

    @Test
    void withoutAnEchoItBeatsEachPeriodAndGivesUpAfterTheTimeout() {
        HeartbeatMonitor silence = new HeartbeatMonitor(Duration.ofMinutes(2));
        StringBuilder periods = new StringBuilder();
        while (!silence.tickAndCheckTimeout()) {
            periods.append(silence.isBeatDue() ? 'b' : '.');
        }
        assertThat(periods).hasToString(".." + "b".repeat(22));
    }
}
