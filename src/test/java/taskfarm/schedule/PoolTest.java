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
        ManualMaster master =
                new ManualMaster("stay=1", List.of()).join("a", 1, "").go();
        master.join("lent", 4, "").lose(2, 0);
        WeakReference<Host> firstVisit =
                new WeakReference<>(master.state.hosts().get(1).host());
        master.join("lent", 4, "").lose(3, 0).events.clear();

        Awaitility.await().atMost(Duration.ofSeconds(60)).until(() -> {
            System.gc();
            return firstVisit.get() == null;
        });
        assertThat(master.result()).isNull();
    }

    @Test
    void aMachineThatJoinsBesideItselfCountsOnlyTheWorkersThatAreThere() {
        ManualMaster master =
                new ManualMaster("stay=1", List.of()).join("a", 2, "").go();
        master.join("a", 4, "").lose(2, 0).join("a", 1, "");

        assertThat(master.state.hosts())
                .extracting(HostRecord::workers, HostRecord::up, HostRecord::whyLeft)
                .containsExactly(tuple(3, true, ""));
    }

    @Test
    void jobsAsideComeBackInTheirOrderAsFarAsANewHostCanTakeThem() {
        ManualMaster master = new ManualMaster("stay=1", jobs("gpus=1 mem=9", "gpus=1", "gpus=1 mem=2", "gpus=1"))
                .join("a", 2, "")
                .go();

        master.join("small", 4, "gpus=4 mem=8").after(10);
        assertThat(master.running()).containsExactly(2, 3, 4);
        assertThat(master.state.waits())
                .containsExactly(
                        new Event.Wait(1, 1, "needs mem=9G, but no host that meets its other needs has more than 8G"));

        master.lose(2, 0).lose(1, 0).after(10);
        assertThat(master.state.waits()).containsExactly(new Event.Wait(4, 1, "no host is taking jobs"));
        assertThat(master.join("large", 4, "gpus=4").after(0).running()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void estimatesThatOneAllocationDefiedHoldForTheNext() {
        ManualMaster master = new ManualMaster("stay=1", jobs("gpus=1 time=5000"))
                .join("a", 1, "")
                .join("first", 1, "gpus=1 end=100")
                .go();
        assertThat(master.running()).containsExactly(1);
        master.after(85).stopped(1, 0).lose(2, 0);

        assertThat(master.join("short", 1, "gpus=1 end=200").after(1).running()).isEmpty();
        assertThat(master.join("long", 1, "gpus=1 end=9000").after(1).attempt(1).host())
                .isEqualTo("long");
    }

    @Test
    void aRunEndsForLackOfTimeWhereOnlyAHostThatRanOutCouldTakeTheRest() {
        ManualMaster master = new ManualMaster("", jobs("gpus=1"))
                .join("a", 1, "")
                .join("lent", 1, "gpus=1 end=100")
                .go();

        assertThat(master.after(85).stopped(1, 0).lose(2, 0).result().status()).isEqualTo(75);
    }
}
