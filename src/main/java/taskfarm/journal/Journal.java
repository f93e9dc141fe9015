package taskfarm.journal;

import java.time.Duration;
import taskfarm.job.Event;

/** Where a master stores events. Each method throws {@link taskfarm.os.FarmError} once that no longer works. */
public interface Journal {
    /** For a run that has no run folder. */
    Journal NONE = new Journal() {
        @Override
        public void append(Event event) {}

        @Override
        public void store(Event event) {}

        @Override
        public void commit() {}

        @Override
        public void sync() {}
    };

    void append(Event event);

    /** Hands what was appended to the operating system, where it outlives this process. */
    void commit();

    /** Hands over this event alone, ahead of what was appended. Any thread may call it. */
    void store(Event event);

    /** Waits until what was committed would outlive this host. Any thread may call it. */
    void sync();

    /**
     * Under {@code --allocations}, this comes before any order is sent. It returns once every later master is sure to
     * read all that was committed, and throws where one has come already.
     */
    default void seal() {}

    /** Whether it was known, no longer than this ago, that no other master had taken over. It never waits. */
    default boolean wasHeldWithin(Duration time) {
        return true;
    }
}
