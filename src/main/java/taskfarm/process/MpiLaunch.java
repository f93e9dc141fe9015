package taskfarm.process;

import java.util.List;
import java.util.Map;

/**
 * What a host has to do for an attempt with {@code ranks=}.
 *
 * @param runsJob true on its first host; the others only see to it that its ranks end there
 * @param agents the marks of the agents on all its hosts
 * @param environment the job's, in place of the supervisor's
 * @param folder where the files go for as long as the job runs
 * @param files their texts by their names
 */
public record MpiLaunch(
        boolean runsJob, List<Long> agents, List<String> environment, String folder, Map<String, String> files) {}
