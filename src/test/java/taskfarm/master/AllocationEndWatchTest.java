package taskfarm.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.process.SystemPlatform;

class AllocationEndWatchTest {
    private static final long HOUR = 3_600_000;

    private final List<Long> asked = new ArrayList<>();
    private long now;
    private final AllocationEndWatch watch = new AllocationEndWatch(() -> asked.add(now), 0);

    @Test
    void itAsksSeldomButSecondsBeforeTheEndIsActedOn() {
        for (; now < HOUR; now += 200) {
            assertThat(watch.isTrusted(now, HOUR)).isTrue();
            watch.answered();
        }

        assertThat(asked).hasSizeBetween(12, 20).startsWith(300_000L, 600_000L);
        assertThat(asked.get(asked.size() - 1)).isGreaterThan(HOUR - 4_000);
    }

    @Test
    void aDoubtBringsOneQuestionThatIsPutAfterIt() {
        watch.askNow();
        watch.isTrusted(200, HOUR);
        watch.askNow();
        watch.askNow();
        for (now = 400; now < 10_000; now += 200) {
            watch.isTrusted(now, HOUR);
            watch.answered();
        }

        assertThat(asked).containsExactly(0L, 600L);
    }

    @Test
    void aSlowAnswerHoldsNothingUpAndIsNotAskedForTwice() {
        for (; now < 60_000; now += 200) {
            assertThat(watch.isTrusted(now, 50_000)).isTrue();
        }

        assertThat(asked).containsExactly(25_000L);
    }

    @Test
    void afterASuspensionOnlyAQuestionPutSinceThenCounts() {
        for (; asked.isEmpty(); now += 200) {
            watch.isTrusted(now, HOUR);
        }

        now = 2 * HOUR;
        assertThat(watch.isTrusted(now, HOUR)).isFalse();
        watch.answered();
        assertThat(watch.isTrusted(now, HOUR)).isFalse();
        watch.answered();

        assertThat(watch.isTrusted(now, HOUR)).isTrue();
        assertThat(asked).hasSize(2);
    }

    @Test
    void stepsThatStallNearTheEndAreNoSuspension() {
        for (; now < 30_000; now += 200) {
            watch.beat(now);
            if (now % 6_000 == 0) {
                assertThat(watch.isTrusted(Math.max(0, now - 3_000), 20_000)).isTrue();
            }
        }
    }

    @Test
    void aSuspensionCountsOnceWhereThePulseThawsFirst() {
        watch.beat(2 * HOUR);
        watch.beat(2 * HOUR + 200);

        assertThat(watch.isTrusted(2 * HOUR + 300, HOUR)).isFalse();
        watch.answered();
        assertThat(watch.isTrusted(2 * HOUR + 400, HOUR)).isTrue();
    }

    @Test
    void aQuestionThatFailsOrGetsNoThreadIsUnanswered() {
        InputQueue inbox = new InputQueue(SystemPlatform.INSTANCE);

        AllocationEndWatch.askOnThread(() -> Instant.EPOCH, work -> noThread(), inbox);
        AllocationEndWatch.askOnThread(AllocationEndWatchTest::noThread, Runnable::run, inbox);
        AllocationEndWatch.askOnThread(() -> Instant.parse("soon"), Runnable::run, inbox);
        AllocationEndWatch.askOnThread(() -> Instant.EPOCH, Runnable::run, inbox);

        for (int i = 0; i < 3; i++) {
            assertThat(inbox.poll()).isEqualTo(new MasterInput.EndUnanswered());
        }
        assertThat(inbox.poll()).isEqualTo(new MasterInput.NewEnd(Instant.EPOCH));
        assertThat(inbox.poll()).isNull();
    }

    private static Instant noThread() {
        throw new OutOfMemoryError("unable to create native thread");
    }

    @Test
    void aShortStallFarFromTheEndIsPassedOver() {
        assertThat(watch.isTrusted(10_000, HOUR)).isTrue();
        assertThat(asked).isEmpty();
    }
}
