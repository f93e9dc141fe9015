package taskfarm.farm;

import java.util.Map;
import java.util.function.Consumer;
import taskfarm.job.Host;

/**
 * What an agent has to offer, and what its jobs are surrounded by.
 *
 * @param sharesHost whether it is one of several ranks that were given the host together
 * @param environment what every job's environment starts from
 * @param stderr takes the jobs' stderr
 */
public record Station(
        Host host, int workers, boolean sharesHost, Map<String, String> environment, Consumer<byte[]> stderr) {}
