package taskfarm.master;

import taskfarm.job.Event;
import taskfarm.schedule.RunResult;

/**
 * Hears what the master does, one call at a time, and may read the run's state meanwhile. It is called within the step,
 * which enforces the walltime, so it must never wait for a reader of its output.
 */
public interface RunObserver {
    /** The event has been applied to the state. */
    void recorded(Event event);

    /** The attempt has entered its directory and its process is up. This is not called for a short attempt. */
    void running(long attemptId);

    /** A step is over, and its events are in the journal. This is called at least a few times a second. */
    void stepped();

    /** No job starts while this is true, which bounds the memory that unread output takes. */
    default boolean isBehind() {
        return false;
    }

    /** The last step is over, and the agents are dismissed. */
    default void finished(RunResult result) {}
}
