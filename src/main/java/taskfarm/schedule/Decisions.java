package taskfarm.schedule;

import taskfarm.job.Attempt;
import taskfarm.job.Event;

/** Where the planner's decisions go: to the master, or to a simulation of it. */
public interface Decisions {
    /** Stores the event and applies it to the run's state before returning. A started attempt is sent to its worker. */
    void record(Event event);

    /** Sends this signal to the attempt's processes, and KILL after the grace period. Its end is reported as usual. */
    void stop(Attempt attempt, int signal);
}
