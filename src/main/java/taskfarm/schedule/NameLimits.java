package taskfarm.schedule;

import java.util.HashMap;
import java.util.Map;

/** Counts the running jobs of each {@code name=} that {@code --limit} caps. */
final class NameLimits {
    private final Map<String, Integer> limits;
    private final Map<String, Integer> running = new HashMap<>();

    NameLimits(Map<String, Integer> limits) {
        this.limits = limits;
    }

    /** Jobs of a limited name have queues of their own. */
    boolean isReached(JobQueue queue) {
        Integer limit = limits.get(queue.needs.name());
        return limit != null && running.getOrDefault(queue.needs.name(), 0) >= limit;
    }

    boolean covers(JobQueue queue) {
        return limits.containsKey(queue.needs.name());
    }

    /** Returns whether the queue's jobs are limited. */
    boolean count(JobQueue queue, int change) {
        boolean limited = covers(queue);
        if (limited) {
            running.merge(queue.needs.name(), change, Integer::sum);
        }
        return limited;
    }

    String describe(JobQueue queue) {
        return "--limit " + queue.needs.name() + "=" + limits.get(queue.needs.name()) + " is reached";
    }
}
