package taskfarm.agent;

import java.util.Map;
import taskfarm.batch.MpiEnvironment;
import taskfarm.job.Host;
import taskfarm.os.StderrSink;

/**
 * What an agent offers to the master, and the surroundings that it gives to jobs.
 *
 * @param sharesHost whether it is one of several ranks that were given the host together
 * @param environment the variables that every job's environment starts from
 */
public record AgentConfig(
        Host host,
        int workers,
        boolean sharesHost,
        Map<String, String> environment,
        StderrSink stderr,
        MpiEnvironment mpi) {}
