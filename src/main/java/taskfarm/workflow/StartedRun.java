package taskfarm.workflow;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.locks.LockSupport;

/** A run that a {@link RunOrder} has started, wherever it is. Only {@link #cancel} may be called from another thread. */
public interface StartedRun {
    /** The run's exit status, once it is over. Call it as often as you like: others' servers are asked only rarely. */
    OptionalInt poll();

    /** One raw line on where the run stood at the last {@link #poll}. */
    String progress();

    /** Brings home the journal and the finished jobs' files. Nothing to do unless the run is remote. */
    default void fetch() {}

    /** The journal as it is here now, so {@link #fetch} first. Empty until this run has begun. */
    Optional<RunView> view();

    /** Stops the run, takes it out of the queue, and waits a while for its end. Harmless once it is over. */
    void cancel();

    /** Waits for the run's end, fetches, and returns its exit status. An interrupt leaves the run going. */
    default int await() throws InterruptedException {
        OptionalInt status = poll();
        while (status.isEmpty()) {
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            status = poll();
        }
        fetch();
        return status.getAsInt();
    }
}
