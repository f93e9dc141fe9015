package taskfarm.workflow;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchState;

/** The batch system's answers, asked for ever more rarely while nothing happens: its server is everyone's. */
final class BatchJobs {
    private static final Duration SOONEST = Duration.ofSeconds(1);
    private static final Duration LATEST = Duration.ofSeconds(30);

    private final Backend backend;
    private final Map<String, BatchState> known = new HashMap<>();
    private Duration interval = SOONEST;
    private long askedAt;

    BatchJobs(Backend backend) {
        this.backend = backend;
    }

    BatchState state(String id) {
        BatchState last = known.get(id);
        if (last instanceof BatchState.Ended || (last != null && System.nanoTime() - askedAt < interval.toNanos())) {
            return last;
        }
        BatchState state = backend.state(id);
        known.put(id, state);
        askedAt = System.nanoTime();
        Duration longer = interval.multipliedBy(3).dividedBy(2);
        interval = backend.name().equals("local") ? SOONEST : longer.compareTo(LATEST) < 0 ? longer : LATEST;
        return state;
    }

    /** The run folder shows that something has happened. */
    void expectNews() {
        interval = SOONEST;
    }

    boolean cancel(String id) {
        expectNews();
        return backend.cancel(id);
    }
}
