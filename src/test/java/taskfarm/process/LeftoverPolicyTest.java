package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import taskfarm.os.ProcessStatus;

class LeftoverPolicyTest {
    private static final long SECOND = 1_000_000_000;
    private static final long NEVER = 1000;

    @Test
    void workIsWaitedForAndItsMonitorIsKilledAfterIt() {
        assertThat(end(NEVER, "S", second -> Math.min(second, 35) * 0.25)).isEqualTo("KILL at 40");
    }

    @Test
    void aMonitorWithBurstsIsNoWork() {
        assertThat(end(NEVER, "S", second -> Math.floor(second / 5) * 0.9)).isEqualTo("KILL at 10");
    }

    @Test
    void workThatWaitsForACoreIsWork() {
        assertThat(end(30, "R", second -> second * 0.05)).isEqualTo("TIME_OUT at 30");
    }

    @Test
    void onlyWhatStillWorksAfterTheTimeoutTimesOut() {
        assertThat(end(5, "S", second -> second)).isEqualTo("TIME_OUT at 5");
        assertThat(end(5, "S", second -> Math.min(second, 4))).isEqualTo("KILL at 10");
    }

    /** The first verdict other than waiting, under a grace of 10 s, given the CPU seconds used by each second. */
    private static String end(long timeout, String state, DoubleUnaryOperator cpu) {
        LeftoverPolicy leftovers = new LeftoverPolicy(0, 0, 10 * SECOND, timeout * SECOND);
        List<ProcessStatus> alive = List.of(new ProcessStatus(1, "State:\t" + state + "\n"));
        for (long age = SECOND / 10; age < NEVER * SECOND; age += SECOND / 10) {
            long used = (long) (cpu.applyAsDouble((double) age / SECOND) * SECOND);
            LeftoverPolicy.Verdict verdict = leftovers.check(age, used, alive);
            if (verdict != LeftoverPolicy.Verdict.WAIT) {
                return verdict + " at " + age / SECOND;
            }
        }
        return "none";
    }
}
