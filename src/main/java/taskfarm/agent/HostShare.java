package taskfarm.agent;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Grant;
import taskfarm.batch.JobEnvironment;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Host;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;
import taskfarm.process.HostProbe;
import taskfarm.process.Overhead;

/**
 * The resources that a run may use on one host, as known before its agent probes the host.
 *
 * @param host empty for the name that the host gives itself
 * @param cpus 0 for all that it has
 * @param workers 0 for as many as fill the CPUs
 * @param memory the bytes that the batch system has granted; 0 where it doesn't say, as for {@code gpus}
 */
public record HostShare(String host, int cpus, int workers, long memory, int gpus) {
    public static final HostShare WHOLE_HOST = new HostShare("", 0, 0);

    public HostShare(String host, int cpus, int workers) {
        this(host, cpus, workers, 0, 0);
    }

    public static HostShare of(Grant grant, int workers) {
        return new HostShare(grant.host(), grant.cpus(), workers, grant.memory(), grant.gpus());
    }

    /** As one word of an agent's command line. */
    String word() {
        return cpus + ":" + workers + ":" + memory + ":" + gpus + ":" + host;
    }

    public static HostShare of(String word) {
        String[] parts = word.split(":", 5);
        return new HostShare(
                parts[4],
                Integer.parseInt(parts[0]),
                Integer.parseInt(parts[1]),
                Long.parseLong(parts[2]),
                Integer.parseInt(parts[3]));
    }

    /** Fills in the number of workers, if it is unset and each worker takes several cores. */
    public HostShare withCoresPerWorker(int cores) {
        if (workers != 0 || cores == 1) {
            return this;
        }
        int granted = cpus == 0 ? HostProbe.probe(ThisProcess.environment()).cpus() : cpus;
        return new HostShare(host, cpus, Math.max(1, granted / cores), memory, gpus);
    }

    /**
     * Probes this host. {@code launch} and {@code agent} are their environments, and the same object in one process.
     */
    @SuppressWarnings("ReferenceEquality")
    public AgentConfig config(
            Map<String, String> launch,
            Map<String, String> agent,
            @Nullable Instant end,
            boolean sharesHost,
            Terminal terminal) {
        Host found = HostProbe.probe(agent, gpus);
        Host granted = found.granted(host.isEmpty() ? found.name() : host, cpus == 0 ? found.cpus() : cpus, end);
        int count = Overhead.affordableWorkers(
                workers == 0 ? granted.cpus() : workers, warning -> terminal.warn(granted.name() + ": " + warning));
        boolean capped = memory > 0 && (found.memory() == 0 || memory < found.memory());
        return new AgentConfig(
                granted.withMemory(capped ? memory : found.memory(), Overhead.memory(count)),
                count,
                sharesHost,
                JobEnvironment.of(launch, launch == agent ? agent : withOwnName(launch, agent), launch == agent),
                terminal.stderr(),
                new MpiEnvironment(launch, agent));
    }

    /** srun and qrsh hand an agent the launch environment, with the name of the master's host in it. */
    private static Map<String, String> withOwnName(Map<String, String> launch, Map<String, String> agent) {
        Map<String, String> own = new HashMap<>(agent);
        for (String variable : List.of("HOSTNAME", "HOST")) {
            String inherited = launch.get(variable);
            if (inherited != null && inherited.equals(agent.getOrDefault(variable, inherited))) {
                own.put(variable, ThisProcess.hostName());
            }
        }
        return own;
    }
}
