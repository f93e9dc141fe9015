package taskfarm.farm;

import taskfarm.job.Event;

/** Is told what the master does, one call at a time, and may read the run's state meanwhile. */
public interface Listener {
    /** The event has been applied to the state. */
    void recorded(Event event);

    /** The attempt has entered its directory and its process is up. Not called for a short one. */
    void running(long attemptId);

    /** A step is over, and its events are in the journal. Called at least a few times a second. */
    void stepped();
}
