package taskfarm.batch;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code qstat -f} and {@code pbsnodes -a}, of OpenPBS and Torque alike. */
final class PbsAttributes {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,18})([kmgtp]?)([bw]?)");
    private static final int BYTES_IN_A_WORD = 8;

    private PbsAttributes() {}

    /** Of one job, queue or node: lines of {@code name = value}. A long value goes on after a newline and a tab. */
    static Map<String, String> attributes(String listing) {
        Map<String, String> attributes = new HashMap<>();
        for (String line : listing.replace("\n\t", "").lines().toList()) {
            int equals = line.indexOf(" = ");
            if (equals > 0) {
                String name = line.substring(0, equals).strip();
                // A limit has a line for each user or group that it names.
                attributes.merge(
                        name,
                        line.substring(equals + 3).strip(),
                        (earlier, later) -> name.startsWith("max_") ? earlier + later : earlier);
            }
        }
        return attributes;
    }

    /** The attributes of several, by the name in each one's heading, such as {@code n1} or {@code Queue: workq}. */
    static Map<String, Map<String, String>> records(String listing) {
        Map<String, Map<String, String>> records = new LinkedHashMap<>();
        for (String record : listing.split("\n(?=\\S)", -1)) {
            String heading = record.strip().lines().findFirst().orElse("");
            if (!heading.isEmpty()) {
                records.put(heading.substring(heading.lastIndexOf(' ') + 1), attributes(record));
            }
        }
        return records;
    }

    /** The bytes in the likes of {@code 4gb}; 0 for anything else. */
    static long bytes(String size) {
        Matcher parts = SIZE.matcher(size.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return 0;
        }
        int power = parts.group(2).isEmpty() ? 0 : "kmgtp".indexOf(parts.group(2)) + 1;
        long unit = (parts.group(3).equals("w") ? (long) BYTES_IN_A_WORD : 1L) << (10 * power);
        return Math.min(Long.parseLong(parts.group(1)), Long.MAX_VALUE / unit) * unit;
    }

    /** A plain number; 0 for anything else. */
    static int count(String number) {
        return Math.max(0, BatchVariables.number(number));
    }

    /** How often the job has been started; 0 where the attributes don't say. */
    static int starts(Map<String, String> job, boolean torque) {
        return count(BatchVariables.text(job, torque ? "start_count" : "run_count"));
    }
}
