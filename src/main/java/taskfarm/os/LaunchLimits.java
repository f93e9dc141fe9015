package taskfarm.os;

import java.util.Map;

/**
 * What a job inherits from the launch besides its variables.
 *
 * @param umask negative where the master, being of an earlier release, doesn't say
 * @param softLimits by the kernel's names, such as NOFILE
 */
public record LaunchLimits(int umask, int nice, Map<String, Long> softLimits) {}
