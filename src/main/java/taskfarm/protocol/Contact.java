package taskfarm.protocol;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.journal.Fields;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;
import taskfarm.os.LaunchLimits;

/**
 * What an agent in another process needs to reach a master and work for it. It travels in a file that only its owner
 * can read, since command lines and messages are there for others to see.
 *
 * @param environment the launch environment
 * @param submission its number under {@code --allocations}, where the agent follows that submission's masters; else 0
 * @param position that of the agent's batch job in the submission; 0 for a host that is lent
 */
public record Contact(
        Secret secret,
        List<String> addresses,
        int port,
        Duration patience,
        int coresPerWorker,
        Map<String, String> environment,
        LaunchLimits limits,
        int submission,
        int position) {
    /** For the agents of one allocation, whose jobs get its environment and not that of the master's. */
    public Contact forAllocation(int ownPosition, Map<String, String> ownEnvironment, LaunchLimits ownLimits) {
        return new Contact(
                secret, addresses, port, patience, coresPerWorker, ownEnvironment, ownLimits, submission, ownPosition);
    }

    public byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        out.begin("contact")
                .put("secret", secret.text())
                .putAll("address", addresses)
                .put("port", port)
                .put("patience", patience)
                .put("cores", coresPerWorker)
                .putAll("variable", entries(environment))
                .put("umask", limits.umask() < 0 ? "" : Integer.toOctalString(limits.umask()))
                .put("nice", Math.max(0, limits.nice()))
                .putAll("limit", entries(limits.softLimits()))
                .put("submission", submission)
                .put("position", position)
                .end();
        return out.take();
    }

    /** Null where the bytes are damaged. */
    public static @Nullable Contact of(byte[] bytes) {
        return RecordScanner.first(bytes, (Fields in) -> of(in)).orElse(null);
    }

    private static Contact of(Fields in) {
        Map<String, Long> softLimits = new LinkedHashMap<>();
        map(in.texts("limit")).forEach((name, soft) -> softLimits.put(name, Long.valueOf(soft)));

        int umask = in.has("umask") ? Integer.parseInt(in.text("umask"), 8) : -1;
        return new Contact(
                Secret.parse(in.text("secret")),
                in.texts("address"),
                in.count("port"),
                Objects.requireNonNullElse(in.duration("patience"), Duration.ZERO),
                Math.max(1, in.count("cores")),
                map(in.texts("variable")),
                new LaunchLimits(umask, in.count("nice"), softLimits),
                in.count("submission"),
                in.count("position"));
    }

    private static List<String> entries(Map<String, ?> values) {
        List<String> entries = new ArrayList<>();
        values.forEach((name, value) -> entries.add(name + "=" + value));
        return entries;
    }

    private static Map<String, String> map(List<String> entries) {
        Map<String, String> values = new LinkedHashMap<>();
        for (String entry : entries) {
            int equals = entry.indexOf('=');
            values.put(entry.substring(0, Math.max(0, equals)), entry.substring(equals + 1));
        }
        return values;
    }
}
