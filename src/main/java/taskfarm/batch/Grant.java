package taskfarm.batch;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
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

    /** One grant for each host, in order of first mention. A host that is named again gets the sum. */
    static List<Grant> merge(List<Grant> mentions) {
        Map<String, Grant> byHost = new LinkedHashMap<>();
        for (Grant mention : mentions) {
            String key = mention.host().toLowerCase(Locale.ROOT);
            Grant earlier = byHost.get(key);
            byHost.put(key, earlier == null ? mention : sum(earlier, mention));
        }
        return List.copyOf(byHost.values());
    }

    private static Grant sum(Grant earlier, Grant later) {
        return new Grant(
                earlier.host(),
                Math.max(1, earlier.cpus()) + Math.max(1, later.cpus()),
                earlier.memory() == 0 || later.memory() == 0 ? 0 : earlier.memory() + later.memory(),
                earlier.gpus() + later.gpus());
    }

    /** The grant of this name, or else the only one that differs from it just in having a domain or not. */
    static Optional<Grant> find(List<Grant> grants, String host) {
        List<Grant> alike = new ArrayList<>();
        for (Grant grant : grants) {
            if (grant.host().equalsIgnoreCase(host)) {
                return Optional.of(grant);
            }
            if (qualifies(grant.host(), host) || qualifies(host, grant.host())) {
                alike.add(grant);
            }
        }
        return alike.size() == 1 ? Optional.of(alike.get(0)) : Optional.empty();
    }

    static List<String> hostNames(List<Grant> grants) {
        List<String> names = new ArrayList<>();
        for (Grant grant : grants) {
            names.add(grant.host());
        }
        return List.copyOf(names);
    }

    private static boolean qualifies(String longer, String shorter) {
        return longer.regionMatches(true, 0, shorter + ".", 0, shorter.length() + 1);
    }
}
