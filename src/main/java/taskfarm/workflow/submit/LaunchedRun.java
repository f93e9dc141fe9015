package taskfarm.workflow.submit;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import taskfarm.client.RunView;

/**
 * A run that a {@link RunLauncher} has started, on this host, in a batch job or on a remote host. Only {@link #cancel}
 * may be called from another thread.
 */
public interface LaunchedRun {
    /** The run's exit status, once it is over. It may be called often: batch and ssh servers are asked only rarely. */
    OptionalInt poll();

    /** One raw line on where the run stood at the last {@link #poll}. */
    String progress();

    /** What the run had to say at the last {@link #poll}, in raw lines that are safe to show. */
    List<String> lines();

    /** Whether its master has come up by now, so that it no longer waits in a queue. */
    default boolean hasBegun() {
        return view().isPresent();
    }

    /** Fetches the journal and the finished jobs' files. There is nothing to do unless the run is remote. */
    default void fetch() {}

    /** As {@link #fetch}, with the files of the jobs that have not finished too. */
    default void fetchAll() {}

    /** The journal as it is here now, so {@link #fetch} first. Empty until this run has begun. */
    Optional<RunView> view();

    /** Stops the run, takes it out of the queue, and waits a while for its end. Harmless once it is over. */
    void cancel();
}
