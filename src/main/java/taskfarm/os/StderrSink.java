package taskfarm.os;

/**
 * Takes the stderr of jobs and agents. Writing never waits, because a worker that waited for a slow reader could not
 * enforce its job's timeout. Memory stays bounded because writers hold back while the sink is full.
 */
@FunctionalInterface
public interface StderrSink {
    /** The array holds whole lines where the source writes lines, and the sink may keep it. */
    void write(byte[] bytes);

    /** Whether so much is unread that writers should stop reading from their sources. */
    default boolean isFull() {
        return false;
    }

    /** Whether the last lines of jobs that ended meanwhile add up to so much that no more jobs should start. */
    default boolean isOverfull() {
        return false;
    }
}
