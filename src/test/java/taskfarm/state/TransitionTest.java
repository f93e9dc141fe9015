package taskfarm.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.State;

class TransitionTest {
    private final RunState state = new RunState();

    @Test
    void everyStageIsReachedFromTheFirst() {
        Set<Stage> reached = new HashSet<>(Set.of(new Stage.Ready(false)));
        for (int round = 0; round < Transition.values().length; round++) {
            for (Transition transition : Transition.values()) {
                if (reached.stream().anyMatch(transition::leadsFrom)) {
                    reached.add(transition.to);
                }
            }
        }
        assertThat(reached.stream().<Class<?>>map(Stage::getClass).distinct())
                .containsExactlyInAnyOrder(Stage.class.getPermittedSubclasses());
    }

    @Test
    void aReplayTakesAnyStepButALiveRunOnlyThoseOfTheTable() {
        state.apply(new Event.Listed(new Job(1, 1, ".", "a", List.of(), Needs.NONE, ".", "", 0)));
        state.apply(new Event.Refused(1, "too wide"));
        state.apply(new Event.Refused(1, "too wide"));
        assertThat(state.count(State.NOT_STARTED)).isEqualTo(1);

        state.expectNoGaps();

        assertThatThrownBy(() -> state.apply(new Event.Refused(1, "too wide")))
                .hasMessageContaining("REFUSE from Settled");
    }
}
