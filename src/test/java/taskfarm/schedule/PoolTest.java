package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static taskfarm.schedule.Given.jobs;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.state.HostRecord;

/** A run that stays up while hosts come and go. */
class PoolTest {
    @Test
    void aHostThatComesAgainAndAgainIsRememberedOnce() {
        Desk desk = new Desk("stay=1", List.of()).join("a", 1, "").go();
        desk.join("lent", 4, "").lose(2, 0);
        WeakReference<Host> firstVisit =
                new WeakReference<>(desk.state.hosts().get(1).host());
        desk.join("lent", 4, "").lose(3, 0).events.clear();

        Awaitility.await().atMost(Duration.ofSeconds(60)).until(() -> {
            System.gc();
            return firstVisit.get() == null;
        });
        assertThat(desk.ending()).isNull();
    }

    @Test
    void aMachineThatJoinsBesideItselfCountsOnlyTheWorkersThatAreThere() {
        Desk desk = new Desk("stay=1", List.of()).join("a", 2, "").go();
        desk.join("a", 4, "").lose(2, 0).join("a", 1, "");

        assertThat(desk.state.hosts())
                .extracting(HostRecord::workers, HostRecord::up, HostRecord::whyLeft)
                .containsExactly(tuple(3, true, ""));
    }

    @Test
    void jobsAsideComeBackInTheirOrderAsFarAsANewHostCanTakeThem() {
        Desk desk = new Desk("stay=1", jobs("gpus=1 mem=9", "gpus=1", "gpus=1 mem=2", "gpus=1"))
                .join("a", 2, "")
                .go();

        desk.join("small", 4, "gpus=4 mem=8").after(10);
        assertThat(desk.running()).containsExactly(2, 3, 4);
        assertThat(desk.state.waits())
                .containsExactly(
                        new Event.Wait(1, 1, "needs mem=9G, but no host that meets its other needs has more than 8G"));

        desk.lose(2, 0).lose(1, 0).after(10);
        assertThat(desk.state.waits()).containsExactly(new Event.Wait(4, 1, "no host is taking jobs"));
        assertThat(desk.join("large", 4, "gpus=4").after(0).running()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void estimatesThatOneAllocationDefiedHoldForTheNext() {
        Desk desk = new Desk("stay=1", jobs("gpus=1 time=5000"))
                .join("a", 1, "")
                .join("first", 1, "gpus=1 end=100")
                .go();
        assertThat(desk.running()).containsExactly(1);
        desk.after(85).stopped(1, 0).lose(2, 0);

        assertThat(desk.join("short", 1, "gpus=1 end=200").after(1).running()).isEmpty();
        assertThat(desk.join("long", 1, "gpus=1 end=9000").after(1).attempt(1).host())
                .isEqualTo("long");
    }

    @Test
    void aRunEndsForLackOfTimeWhereOnlyAHostThatRanOutCouldTakeTheRest() {
        Desk desk = new Desk("", jobs("gpus=1"))
                .join("a", 1, "")
                .join("lent", 1, "gpus=1 end=100")
                .go();

        assertThat(desk.after(85).stopped(1, 0).lose(2, 0).ending().status()).isEqualTo(75);
    }
}
