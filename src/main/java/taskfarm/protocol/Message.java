package taskfarm.protocol;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Outcome;

/** What an agent and the master say to each other. */
public sealed interface Message {

    /**
     * An agent's first message, which is also the first READY of each of its workers.
     *
     * @param sharesHost whether it is one of several ranks that were given the host together
     * @param allocation the id of the batch job that it runs in; empty outside any
     * @param identity null except under {@code --allocations}
     */
    record Hello(
            Host host,
            int workers,
            boolean sharesHost,
            String allocation,
            @Nullable Identity identity) implements Message {
        public Hello(Host host, int workers, boolean sharesHost, String allocation) {
            this(host, workers, sharesHost, allocation, null);
        }
    }

    /**
     * What an agent that outlives its masters tells each of them.
     *
     * @param mark its own choice, by which they know it, and it knows its jobs' processes
     * @param position that of its batch job in the submission; 0 for a host that is lent
     * @param rejoins whether any master has welcomed it
     * @param running the ids of its attempts that have not ended
     */
    record Identity(long mark, int position, boolean rejoins, List<Long> running) {}

    /** The answer to an agent that rejoins after its host was given up. It kills its jobs, and joins as a new one. */
    record Rejected() implements Message {}

    /**
     * The answer to HELLO.
     *
     * @param keepsLogs whether this master continues a generation, so that no log may be overwritten
     * @param hostTimeout zero where the two ends share a JVM, and so need no heartbeats
     * @param end when the host's time or the master's runs out, whichever is first
     * @param successor the claim file that appears when another master takes over; empty without a run folder
     * @param setUp the line of {@code --host-setup}, which is answered with SET_UP before any job comes; or empty
     * @param number the agent's among those of this master, from 1
     * @param stopsOnFailure whether a failed job may bar any further start
     * @param mark the number by which the agent knows its jobs' processes
     */
    record Welcome(
            CommandTemplate template,
            Duration grace,
            boolean keepsLogs,
            Duration hostTimeout,
            @Nullable Instant end,
            String successor,
            String setUp,
            int number,
            boolean stopsOnFailure,
            long mark)
            implements Message {}

    /** The end that WELCOME gave has moved. */
    record NewEnd(@Nullable Instant end) implements Message {}

    /** How the line of {@code --host-setup} ended; the failure is empty for a success. */
    record SetUp(String failure) implements Message {}

    /**
     * JOB: the answer to a READY.
     *
     * @param changedFolders those in which its prerequisites have worked
     * @param marks for an MPI job, those of the agents of all its hosts
     */
    record Assign(Job job, Attempt attempt, List<String> changedFolders, List<Long> marks) implements Message {}

    /**
     * A JOB ahead of time, which waits in its worker's queue. The worker ignores it unless it still has {@code after} as
     * its last attempt; the master learns that from the READY or RETURNED that is then on its way.
     *
     * @param running the attempt that the master knows to be running there; all results before it are in the journal
     */
    record Ahead(Job job, Attempt attempt, long after, long running) implements Message {}

    /** Asks a worker to give back its queue. */
    record Recall(int worker) implements Message {}

    /** The worker has dropped the jobs behind this attempt, and takes none until it has ended. */
    record Returned(long attemptId) implements Message {}

    /** The attempt's process has started. A short attempt skips this, and sends only READY. */
    record Running(long attemptId) implements Message {}

    /** The attempt keeps far more threads busy than it has cores, in so many processes. */
    record BusyThreads(long attemptId, int threads, int processes) implements Message {}

    /** An {@code srun} of the attempt waits for a step, as other jobs' steps hold the CPUs. */
    record StepWaits(long attemptId) implements Message {}

    /**
     * A worker's attempt has ended.
     *
     * @param wanted how many jobs it asks to have in its queue, as its last ones were short
     * @param wentOn how long ago it started the first job of its queue; null where it is free, and has no queue any more
     */
    record Ready(
            long attemptId,
            Outcome outcome,
            int wanted,
            @Nullable Duration wentOn) implements Message {}

    record Stop(long attemptId, int worker, int signal) implements Message {}

    /** The termination message. Whatever still runs gets the signal; the agent answers BYE when nothing does. */
    record Dismiss(int signal) implements Message {}

    /** The agent itself was told to end, and is stopping its attempts. */
    record Halted() implements Message {}

    /**
     * Only the agent starts a heartbeat and the master echoes it, so an echo shows that both directions work.
     *
     * @param stamp when it was sent, by the agent's clock, as an echo that was held up proves less; 0 in release 0.1.0
     */
    record Beat(long stamp) implements Message {}

    record Bye() implements Message {}
}
