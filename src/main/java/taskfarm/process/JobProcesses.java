package taskfarm.process;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Outcome;
import taskfarm.os.StderrSink;

/** How an agent runs and stops jobs. {@link Supervisor} uses real processes, and the simulation fake ones. */
public interface JobProcesses extends AutoCloseable {
    /** One for each worker. */
    Slot newSlot();

    /** From the first call on, the guardian kills all jobs unless the next call comes within this time. */
    void renewLease(Duration lease);

    /** Once true it stays so, and every attempt ends as stopped. */
    boolean leaseExpired();

    /** Kills whatever still runs. */
    @Override
    void close();

    /** Runs one attempt at a time. */
    interface Slot {
        /**
         * Returns once every process of the attempt has ended. On a further host of an MPI job it starts none, and waits for {@link #stop}.
         *
         * @param replacement if this thread is stuck on a file past a stop or a timeout, this is called
         *     with the attempt's outcome on a new thread, which is the worker's from then on
         * @return null where this thread has been replaced, and must not use the slot again
         */
        @Nullable
        Outcome run(Launch launch, AttemptListener listener, Consumer<Outcome> replacement);

        /**
         * From any thread: sends the signal to the attempt's processes, and KILL after the grace, or at once if the
         * signal is KILL. It also applies to later runs, which start nothing, until {@link #reset}.
         */
        void stop(int signal);

        /** Forgets any {@link #stop}. */
        void reset();
    }

    /** Starts the guardian. */
    @FunctionalInterface
    interface Factory {
        /**
         * Returns with no job running yet.
         *
         * @param mark the number by which the processes of these jobs are known
         * @param environment the raw {@code NAME=value} entries that every job gets
         * @param stderr gets jobs' stderr in whole lines, on their workers' threads, in arrays that it may keep
         * @param successor for an agent that renews no lease, the next master's claim file, whose appearance ends the
         *     jobs; else empty
         */
        JobProcesses start(long mark, List<String> environment, Duration grace, StderrSink stderr, String successor);
    }
}
