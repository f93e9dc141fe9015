package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.job.State;

class PrerequisitesTest {
    private static final String[] CHAIN = {"name=a", "name=b after=a", "name=c after=b", ""};

    private static ManualMaster started(String options, int workers, String... jobs) {
        return ManualMaster.inAllocation(options, Given.jobs(jobs))
                .join("h", workers, "")
                .go();
    }

    @Test
    void aJobWaitsForEveryOtherThatMatches() {
        ManualMaster master = started("", 4, "name=last after=*", "name=a1", "name=a2", "name=b after=a*");

        assertThat(master.running()).containsExactly(2, 3);
        assertThat(master.succeed(2).running()).containsExactly(3);
        assertThat(master.succeed(3).running()).containsExactly(4);
        assertThat(master.succeed(4).running()).containsExactly(1);
    }

    @Test
    void priorityGoesFirstAndThenTheLongestRemainingPath() {
        ManualMaster master = started(
                "", 1, "time=50", "name=a time=10", "after=a time=60", "time=1 priority=1", "time=99 priority=-1");

        assertThat(master.succeed(4, 2, 3, 1, 5).state.count(State.SUCCEEDED)).isEqualTo(5);
    }

    @Test
    void aFailureIsNamedAtTheRootAndARetryLiftsIt() {
        ManualMaster master = started("on=KEEP_GOING", 2, CHAIN).end(1, Given.exit(3));
        assertThat(master.stateOf(3)).isEqualTo(State.NOT_STARTED);
        assertThat(master.state.find(3).reason()).isEqualTo("it depends on line 1, which failed");

        assertThat(master.retry(false, 1).stateOf(3)).isEqualTo(State.PENDING);
        assertThat(master.succeed(1, 2, 3, 4).tick(3).result().status()).isZero();
    }

    @Test
    void aRedoStopsAndReopensAllThatDependsOnIt() {
        ManualMaster master = started("", 2, CHAIN).succeed(1, 2).retry(true, 1);
        assertThat(master.stateOf(2)).isEqualTo(State.PENDING);
        assertThat(master.stops).containsExactly("3:TERM");

        assertThat(master.succeed(3).running()).containsExactly(4, 1);
        assertThat(master.succeed(1, 2).attempt(3).number()).isEqualTo(2);
    }

    @Test
    void aWithdrawnResultTakesItsDependantsOnOtherHostsWithIt() {
        ManualMaster master =
                started("", 1, "name=a host=h", "after=a host=other").join("other", 1, "");
        master.succeed(1).succeed(2).planner.hostHalted(1, master.now);

        assertThat(master.state.count(State.SUCCEEDED)).isZero();
    }

    @Test
    void anAddedPrerequisiteMakesTheDependantsRunAgain() {
        ManualMaster master = started("stay=1", 2, CHAIN).succeed(4, 1, 2, 3);

        assertThat(master.add("name=a")).isEmpty();

        assertThat(master.state.count(State.SUCCEEDED)).isEqualTo(2);
        assertThat(master.succeed(5, 2).running()).containsExactly(3);
    }

    @Test
    void addedLinesThatCouldNeverStartAreTurnedAwayAndChangeNothing() {
        ManualMaster master = started("stay=1", 2, CHAIN).succeed(4, 1, 2, 3);

        assertThat(master.add("name=a after=c", "name=x after=typo", "after=x", "after=c"))
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("after=typo matches no"),
                        second -> assertThat(second).startsWith("after=x matches no"),
                        third -> assertThat(third)
                                .contains("line 2 waits for line 5, which waits for line 3, which waits for line 2"));

        assertThat(master.state.count(State.SUCCEEDED)).isEqualTo(4);
        assertThat(master.running()).containsExactly(8);
    }

    @Test
    void theFirstDependantOfAPoolSeesWhatHasAlreadySucceeded() {
        ManualMaster master = started("stay=1", 2, "name=a", "name=b").succeed(1);

        master.add("after=a", "after=b");

        assertThat(master.running()).containsExactly(2, 3);
    }

    @Test
    void aLimitHoldsBackOnlyItsOwnName() {
        ManualMaster master = started("limit=1", 3, "name=a", "name=a", "name=b");

        assertThat(master.running()).containsExactly(1, 3);
        assertThat(master.state.waits()).extracting(Event.Wait::reason).containsExactly("--limit a=1 is reached");
        assertThat(master.succeed(1).running()).containsExactly(3, 2);
    }
}
