package taskfarm.schedule;

import java.util.List;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Job;

/** Where the planner's decisions go: to the master, or to a simulation of it. */
public interface Decisions {
    /** Stores the event and applies it to the run's state before returning.  */
    void record(Event event);

    /** Sends an attempt whose start has been recorded to its worker. Each host of an MPI job gets one. */
    void start(Job job, Attempt attempt);

    /**
     * Sends an attempt to its worker's queue. Its start is recorded when the worker reports it.
     *
     * @param after the attempt that it follows
     * @param running the attempt that the worker is known to have started last
     */
    void handAhead(Job job, Attempt attempt, long after, long running);

    /** Asks the worker to give back its queue. */
    void recall(int worker);

    /** Sends this signal to the attempt's processes, and KILL after the grace period. Its end is reported as usual. */
    void stop(Attempt attempt, int signal);

    /** Asks the batch system to take these idle hosts back, which ends their agents. {@link Planner#released} gets the answer. */
    void release(List<Integer> hostIds);

    /** Under {@code --allocations}, ends the agents of these hosts, which have just left the run, and their allocation. */
    void dismiss(List<Integer> hostIds);
}
