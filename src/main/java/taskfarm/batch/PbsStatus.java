package taskfarm.batch;

import java.util.HashMap;
import java.util.Map;

/** Reads {@code qstat -f}, of OpenPBS and Torque alike. */
final class PbsStatus {
    private PbsStatus() {}

    /** Lines of {@code name = value}. A long value goes on after a newline and a tab. */
    static Map<String, String> attributes(String listing) {
        Map<String, String> attributes = new HashMap<>();
        for (String line : listing.replace("\n\t", "").lines().toList()) {
            int equals = line.indexOf(" = ");
            if (equals > 0) {
                attributes.putIfAbsent(
                        line.substring(0, equals).strip(),
                        line.substring(equals + 3).strip());
            }
        }
        return attributes;
    }
}
