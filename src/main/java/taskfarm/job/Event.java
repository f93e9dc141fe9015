package taskfarm.job;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import taskfarm.os.ExitStatus;

/** One fact about a run: a record of the journal, and the only thing that changes a run's state. */
public sealed interface Event {

    /**
     * A master took over the generation. Whatever an earlier one left running is interrupted, and its hosts are gone.
     * The record is written twice, to outlive damage; applying the copy changes nothing.
     *
     * @param batchJob the batch system's id of the allocation, or empty
     * @param resumeCommand a shell line that continues the run
     */
    record Began(Instant time, CommandTemplate template, String host, String batchJob, String resumeCommand)
            implements Event {
        /** What the local backend's stand-ins for ids start with. */
        public static final String LOCAL = "local-";

        /** Whether a batch system charges for all the CPUs that the hosts were granted. */
        public boolean isCharged() {
            return !batchJob.isEmpty() && !batchJob.startsWith(LOCAL);
        }
    }

    /**
     * Under {@code --allocations}, a master goes on with the run of the one before it: with its list, its hosts and its
     * running attempts. The run's {@link Began} follows again.
     *
     * @param read by the numbers of the earlier masters, how many bytes of their segments count
     */
    record TookOver(Instant time, String host, String batchJob, Map<Integer, Long> read) implements Event {}

    /**
     * Under {@code --allocations}, the list holds this much of the job file. The first such record also says that the
     * run is planned, so that another master of this submission can take it over.
     *
     * @param checksum of the last part that was read, which tells an edit from appended lines
     */
    record Bookmarked(int submission, long bytes, int lines, long checksum) implements Event {}

    /** Under {@code --allocations}, the result of the job's running attempt will not count, as a prerequisite runs again. */
    record Discarded(int serial) implements Event {}

    /** A job is in the list: it is new, or its line number or settings have changed. */
    record Listed(Job job) implements Event {}

    /** The job's line is gone from the list. Its history stays, in case the line comes back. */
    record Dropped(int serial) implements Event {}

    /** The job had ended, and this master will try it afresh. */
    record Reopened(int serial) implements Event {}

    /**
     * This master runs only the jobs that records of this kind name.
     *
     * @param options what selected them; empty for a job that was added later
     */
    record Selected(Ranges serials, String options) implements Event {}

    /** The user cancelled these jobs. One that runs is being stopped, and can't succeed any more. */
    record Cancelled(Instant time, Ranges serials) implements Event {}

    /** The user put these jobs at the front of the queue. Those that had ended run afresh. */
    record Retried(Instant time, Ranges serials) implements Event {}

    /** The user asked this master to start nothing more. */
    record Drained(Instant time) implements Event {}

    /**
     * Workers came up. Ranks that share one grant of a host have the same {@code hostId}.
     *
     * @param coresPerWorker 0 in the journals of release 0.1.0
     * @param fromStart whether the host has been the run's since its master began, and was not lent later
     * @param mark by which a later master knows its agent; 0, like the next two, except under {@code --allocations}
     * @param allocation the id of its batch job
     * @param position that batch job's in its submission, from 1; 0 for a host that was lent
     */
    record Joined(
            Instant time,
            int hostId,
            Host host,
            int firstWorker,
            int workers,
            int coresPerWorker,
            boolean fromStart,
            long mark,
            String allocation,
            int position)
            implements Event {
        public Joined(
                Instant time,
                int hostId,
                Host host,
                int firstWorker,
                int workers,
                int coresPerWorker,
                boolean fromStart) {
            this(time, hostId, host, firstWorker, workers, coresPerWorker, fromStart, 0, "", 0);
        }
    }

    /** A host is gone, after the {@link Ended} of each attempt that it had, but for MPI jobs that other hosts have yet to stop. */
    record Left(Instant time, int hostId, String reason) implements Event {
        /** The reason under {@code --release-idle}. */
        public static final String RELEASED = "given back to the batch system";

        /** The reasons under {@code --allocations}. */
        public static final String IDLE = "its allocation had nothing to do for a minute";

        public static final String ENDED = "its allocation has ended";
    }

    record Started(Attempt attempt) implements Event {}

    /** An attempt ended. It repeats the whole attempt, so that it is usable even if {@link Started} is damaged. */
    record Ended(Instant time, Attempt attempt, Outcome outcome, Verdict verdict) implements Event {}

    /**
     * A worker on the master's host notes a success itself before it starts its next job. The note counts only where the
     * master dies before it has recorded the attempt's end.
     */
    record Passed(Attempt attempt, Outcome outcome) implements Event {}

    /** The attempt's result is withdrawn, and the job is interrupted: the allocation's end may have caused it. */
    record Revoked(int serial, long attemptId, String reason) implements Event {
        /** A master withdraws results of at most this age, as that is how much earlier than the farm a job may get TERM. */
        public static final long WINDOW_MILLIS = 2_000;

        /** One step of the master adds at most this to that age, so a stall doesn't put a result out of reach. */
        public static final long LONGEST_STEP_MILLIS = 500;
    }

    /** No host can ever take the job, or one of its prerequisites has not succeeded. */
    record Refused(int serial, String reason) implements Event {
        /** How the reason starts in the second case. */
        public static final String PREREQUISITE = "it depends on line ";
    }

    /** Why jobs are waiting, other than for a free worker. It replaces the last such record. */
    record Waiting(List<Wait> waits) implements Event {}

    /** A line for the user that the closing summary and {@code status} repeat, such as a host that never came. */
    record Noted(Instant time, String text) implements Event {}

    /**
     * The master ended with this exit status.
     *
     * @param leftJobs whether any listed job is still to run, for the first time or again
     */
    record Finished(Instant time, int status, boolean leftJobs) implements Event {
        public Finished(Instant time, int status) {
            this(time, status, status != ExitStatus.OK);
        }
    }

    /** What follows from an attempt's end. */
    enum Verdict {
        /** The outcome is the job's result, and no retry follows. */
        FINAL,
        /** It failed, which costs the job a retry, and it runs again. */
        RETRY,
        /** The job is not to blame, and runs again, in this run or a resumed one. */
        EXCUSED
    }

    /** The number of jobs that wait for one reason, and the serial of the first. */
    record Wait(int jobs, int firstSerial, String reason) {}
}
