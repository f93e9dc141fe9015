package taskfarm.process;

/** Hears what is seen of an attempt while it runs, on its worker's thread. */
@FunctionalInterface
public interface AttemptListener {
    /** Called once, where the job is still running some 20 ms after its start. */
    void stillRunning();

    /** Called at most once, where its processes keep at least twice as many threads busy as it has cores. */
    default void busyThreads(int threads, int processes) {}

    /** Called at most once, where its {@code srun} has waited for a step for some seconds. */
    default void stepWaits() {}
}
