package taskfarm.farm;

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
import taskfarm.process.Inheritance;

/**
 * What an agent in another process needs to reach a master and work for it. It travels in a file that only its owner
 * can read, since command lines and messages are there for others to see.
 *
 * @param environment the launch environment
 */
public record Contact(
        Secret secret,
        List<String> addresses,
        int port,
        Duration patience,
        int coresPerWorker,
        Map<String, String> environment,
        Inheritance inheritance) {

    public byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        out.begin("contact")
                .put("secret", secret.text())
                .putAll("address", addresses)
                .put("port", port)
                .put("patience", patience)
                .put("cores", coresPerWorker)
                .putAll("variable", entries(environment))
                .put("umask", Integer.toOctalString(inheritance.umask()))
                .put("nice", Math.max(0, inheritance.nice()))
                .putAll("limit", entries(inheritance.softLimits()))
                .end();
        return out.take();
    }

    /** Null where the bytes are damaged. */
    public static @Nullable Contact of(byte[] bytes) {
        List<Contact> found = new ArrayList<>();
        new RecordScanner(in -> found.add(of(in))).feed(bytes, 0, bytes.length);
        return found.isEmpty() ? null : found.get(0);
    }

    private static Contact of(Fields in) {
        Map<String, Long> limits = new LinkedHashMap<>();
        map(in.texts("limit")).forEach((name, soft) -> limits.put(name, Long.valueOf(soft)));
        // The master of an earlier release says nothing of these.
        int umask = in.has("umask")
                ? Integer.parseInt(in.text("umask"), 8)
                : Inheritance.ofThisProcess().umask();
        return new Contact(
                Secret.parse(in.text("secret")),
                in.texts("address"),
                in.count("port"),
                Objects.requireNonNullElse(in.duration("patience"), Duration.ZERO),
                Math.max(1, in.count("cores")),
                map(in.texts("variable")),
                new Inheritance(umask, in.count("nice"), limits));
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
