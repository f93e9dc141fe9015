package taskfarm.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchState;
import taskfarm.os.Notices;

/** The batch system's answers. Its server is everyone's, so it is asked ever more rarely while nothing happens. */
final class BatchStates {
    private static final Duration SOONEST = Duration.ofSeconds(1);
    private static final Duration LATEST = Duration.ofSeconds(30);

    private final Map<String, String> environment;
    private final Map<String, BatchState> known = new HashMap<>();
    private final Map<String, Backoff> backoffs = new HashMap<>();

    BatchStates(Map<String, String> environment) {
        this.environment = environment;
    }

    BatchState state(String system, String id) {
        BatchState last = known.get(id);
        Backoff backoff =
                backoffs.computeIfAbsent(id, first -> new Backoff(SOONEST, system.equals("local") ? SOONEST : LATEST));
        if (last instanceof BatchState.Ended || (last != null && !backoff.isDue())) {
            return last;
        }
        BatchState state = Backend.named(system, environment).state(id);
        if (state instanceof BatchState.Unknown && last instanceof BatchState.Suspended) {
            state = last; // A server that doesn't answer has resumed nothing.
        }
        known.put(id, state);
        backoff.asked();
        return state;
    }

    /** Something has happened, so the next answer should be a fresh one soon. */
    void expectNews() {
        backoffs.values().forEach(Backoff::expectNews);
    }

    /** The next answer about this job is a fresh one. */
    void forget(String id) {
        known.remove(id);
    }

    boolean isKnownToHaveEnded(String id) {
        return known.get(id) instanceof BatchState.Ended;
    }

    /** As {@link Backend#hold}. */
    String hold(String system, String id, boolean held) {
        forget(id);
        return Backend.named(system, environment).hold(id, held);
    }

    boolean cancel(String system, String id, Notices notices) {
        expectNews();
        return Backend.named(system, environment).cancel(id, notices);
    }
}
