package taskfarm.batch;

/** An allocation that the batch system may take back early, after a notice that a batch script doesn't get. */
public interface Preemptible {
    /**
     * Returns at once. Listens on this host for as long as this process lives.
     *
     * @param noticed called once, from another thread, when the end may have moved
     */
    void listenForNotice(Runnable noticed);

    /** Whether the job is being preempted, and may be queued again unless it ends first. Asks the batch system. */
    boolean mayBeRequeuedAtEnd();
}
