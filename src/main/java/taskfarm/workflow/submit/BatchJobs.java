package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchState;

/** The batch system's answers, asked for ever more rarely while nothing happens: its server is everyone's. */
final class BatchJobs {
    private static final Duration SOONEST = Duration.ofSeconds(1);
    private static final Duration LATEST = Duration.ofSeconds(30);

    private final Backend backend;
    private final Map<String, BatchState> known = new HashMap<>();
    private final Backoff backoff;

    BatchJobs(Backend backend) {
        this.backend = backend;
        this.backoff = new Backoff(SOONEST, backend.name().equals("local") ? SOONEST : LATEST);
    }

    BatchState state(String id) {
        BatchState last = known.get(id);
        if (last instanceof BatchState.Ended || (last != null && !backoff.isDue())) {
            return last;
        }
        BatchState state = backend.state(id);
        known.put(id, state);
        backoff.asked();
        return state;
    }

    /** The run folder shows that something has happened. */
    void expectNews() {
        backoff.expectNews();
    }

    boolean cancel(String id, Consumer<String> notes) {
        expectNews();
        return backend.cancel(id, notes);
    }
}
