package taskfarm.batch;

import taskfarm.os.UserError;

/**
 * A host and what may be used on it. Zero means that the batch system doesn't say, and leaves it to the host.
 *
 * @param memory in bytes
 * @param gpus for a system that may count them without naming the devices
 */
public record Grant(String host, int cpus, long memory, int gpus) {
    private static final String PUNCTUATION = "._-@:%";

    public Grant {
        if (!isHostName(host)) {
            throw new UserError("'" + host + "' is not a host name; use letters, digits, dots and hyphens");
        }
    }

    public Grant(String host, int cpus) {
        this(host, cpus, 0, 0);
    }

    /** Keeps a name from becoming an option or shell syntax of whatever starts an agent. */
    private static boolean isHostName(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c > 0x7f || !(Character.isLetterOrDigit(c) || PUNCTUATION.indexOf(c) >= 0)) {
                return false;
            }
        }
        return !name.isEmpty() && !name.startsWith("-") && !name.contains("@-");
    }
}
