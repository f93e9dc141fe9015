package taskfarm.cli;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.JobEnvironment;
import taskfarm.farm.Station;
import taskfarm.job.Host;
import taskfarm.process.HostProbe;

/**
 * A host's part in a run, before its agent has looked at it.
 *
 * @param host empty for the name that the host gives itself
 * @param cpus 0 for all that it has
 * @param workers 0 for one on each CPU
 */
record Share(String host, int cpus, int workers) {
    static final Share WHOLE_HOST = new Share("", 0, 0);

    /** As one word of an agent's command line. */
    String word() {
        return cpus + ":" + workers + ":" + host;
    }

    static Share of(String word) {
        String[] parts = word.split(":", 3);
        return new Share(parts[2], Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
    }

    /** Probes this host. The launch and the agent have the same map where they are one process. */
    @SuppressWarnings("ReferenceEquality")
    Station station(Map<String, String> launch, Map<String, String> agent, @Nullable Instant end, boolean sharesHost) {
        Host found = HostProbe.probe(agent);
        Host granted = found.granted(host.isEmpty() ? found.name() : host, cpus == 0 ? found.cpus() : cpus, end);
        return new Station(
                granted,
                workers == 0 ? granted.cpus() : workers,
                sharesHost,
                JobEnvironment.of(launch, agent, launch == agent),
                Console::err);
    }
}
