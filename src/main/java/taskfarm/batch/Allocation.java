package taskfarm.batch;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import taskfarm.os.StderrSink;

/** The hosts that a run may use, and the way to start a process on each of them. All text is raw. */
public interface Allocation {
    /**
     * The batch job that this environment belongs to. Where there is none, this costs a few look-ups in the map.
     *
     * @throws taskfarm.os.UserError where the batch system's variables can't be read
     */
    static Optional<Allocation> detect(Map<String, String> environment, String thisHost) {
        return Optional.ofNullable(
                switch (BatchVariables.system(environment)) {
                    case BatchVariables.SLURM -> SlurmAllocation.read(environment);
                    case BatchVariables.PBS -> PbsAllocation.read(environment, thisHost);
                    case BatchVariables.GRID_ENGINE -> GridEngineAllocation.read(environment, thisHost);
                    case BatchVariables.LSF -> LsfAllocation.read(environment, thisHost);
                    default -> null;
                });
    }

    /** These hosts, reached with the {@code ssh} that this environment finds. */
    static Allocation overSsh(List<Grant> hosts, String thisHost, Map<String, String> environment) {
        return new SshAllocation(environment, thisHost, Grant.merge(hosts));
    }

    /** The batch job's id, which a requeue doesn't change; empty over ssh. */
    String id();

    /** The {@link Backend} that can be asked about {@link #id}; empty over ssh. */
    String system();

    /**
     * How often the batch system has started this job, counted as in {@link BatchState.Running}; 0 where it keeps no
     * count.
     */
    default int starts() {
        return 0;
    }

    /** Whether the batch system has started this job before. */
    boolean requeued();

    /** One grant for each host. */
    List<Grant> grants();

    /** This host's grant, where this process can use it: not in an {@code salloc} shell, for one. */
    Optional<Grant> here();

    /** What the user should know about {@link #grants}, such as a granted host that is missing from them. */
    default List<String> warnings() {
        return List.of();
    }

    default int coresPerWorker() {
        return 1;
    }

    /**
     * When the time runs out, as the batch system says now, which takes up to some seconds: {@link Instant#MAX} where
     * it says never, and empty where it doesn't say.
     *
     * @throws taskfarm.os.UserError where it doesn't answer; so may {@link #endAtStart}
     */
    default Optional<Instant> end() {
        return Optional.empty();
    }

    /** The end time as it was when the job started. It is the fallback where {@link #end} has no answer. */
    default Optional<Instant> endAtStart() {
        return Optional.empty();
    }

    /** Whether the batch system may stop a job by sending INT to every process. Elsewhere INT is the user's Ctrl-C. */
    default boolean stopsJobsWithInt() {
        return false;
    }

    /** Whether the batch system has suspended the job. May ask it, which takes up to some seconds. */
    default boolean isSuspended() {
        return false;
    }

    /**
     * Starts {@code command} once on each host, and returns at once. Except under SLURM, where an agent finds its
     * name in {@code SLURMD_NODENAME}, the words {@code --as HOST} are appended. Both callbacks are called from
     * several threads.
     *
     * @param stderr gets what the agents and their launchers print, in whole lines where they print lines
     * @param onExit is told the hosts and a reason when their launcher exits or can't be started, until
     *     {@link AgentLaunchers#close}
     */
    AgentLaunchers startAgents(
            List<Grant> hosts, List<String> command, StderrSink stderr, AgentLaunchers.Listener onExit);
}
