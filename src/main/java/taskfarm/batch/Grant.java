package taskfarm.batch;

import taskfarm.job.UserError;

/** A host and the CPUs that may be used on it; 0 stands for whatever the host has. */
public record Grant(String host, int cpus) {
    private static final String PUNCTUATION = "._-@:%";

    public Grant {
        if (!isHostName(host)) {
            throw new UserError("'" + host + "' is not a host name; use letters, digits, dots and hyphens");
        }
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
