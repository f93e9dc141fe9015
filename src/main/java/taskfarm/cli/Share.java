package taskfarm.cli;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Grant;
import taskfarm.batch.JobEnvironment;
import taskfarm.farm.Station;
import taskfarm.job.Host;
import taskfarm.process.HostProbe;
import taskfarm.process.Overhead;
import taskfarm.process.ThisProcess;

/**
 * A host's part in a run, before its agent has looked at it.
 *
 * @param host empty for the name that the host gives itself
 * @param cpus 0 for all that it has
 * @param workers 0 for as many as fill the CPUs
 * @param memory the bytes that the batch system has granted; 0 where it doesn't say, as for {@code gpus}
 */
record Share(String host, int cpus, int workers, long memory, int gpus) {
    static final Share WHOLE_HOST = new Share("", 0, 0);

    Share(String host, int cpus, int workers) {
        this(host, cpus, workers, 0, 0);
    }

    static Share of(Grant grant, int workers) {
        return new Share(grant.host(), grant.cpus(), workers, grant.memory(), grant.gpus());
    }

    /** As one word of an agent's command line. */
    String word() {
        return cpus + ":" + workers + ":" + memory + ":" + gpus + ":" + host;
    }

    static Share of(String word) {
        String[] parts = word.split(":", 5);
        return new Share(
                parts[4],
                Integer.parseInt(parts[0]),
                Integer.parseInt(parts[1]),
                Long.parseLong(parts[2]),
                Integer.parseInt(parts[3]));
    }

    /** This share with its workers counted, where each stands for several cores. */
    Share inWorkersOf(int cores) {
        if (workers != 0 || cores == 1) {
            return this;
        }
        int granted = cpus == 0 ? HostProbe.probe(ThisProcess.environment()).cpus() : cpus;
        return new Share(host, cpus, Math.max(1, granted / cores), memory, gpus);
    }

    /** Probes this host. The launch and the agent have the same map where they are one process. */
    @SuppressWarnings("ReferenceEquality")
    Station station(Map<String, String> launch, Map<String, String> agent, @Nullable Instant end, boolean sharesHost) {
        Host found = HostProbe.probe(agent, gpus);
        Host granted = found.granted(host.isEmpty() ? found.name() : host, cpus == 0 ? found.cpus() : cpus, end);
        int count = Overhead.affordableWorkers(
                workers == 0 ? granted.cpus() : workers, warning -> Console.warn(granted.name() + ": " + warning));
        boolean capped = memory > 0 && (found.memory() == 0 || memory < found.memory());
        return new Station(
                granted.withMemory(capped ? memory : found.memory(), Overhead.memory(count)),
                count,
                sharesHost,
                JobEnvironment.of(launch, launch == agent ? agent : withOwnName(launch, agent), launch == agent),
                Console::err);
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
