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
        Map<String, String> environment) {

    public byte[] toBytes() {
        List<String> variables = new ArrayList<>();
        environment.forEach((name, value) -> variables.add(name + "=" + value));
        RecordWriter out = new RecordWriter();
        out.begin("contact")
                .put("secret", secret.text())
                .putAll("address", addresses)
                .put("port", port)
                .put("patience", patience)
                .put("cores", coresPerWorker)
                .putAll("variable", variables)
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
        Map<String, String> environment = new LinkedHashMap<>();
        for (String variable : in.texts("variable")) {
            int equals = variable.indexOf('=');
            environment.put(variable.substring(0, Math.max(0, equals)), variable.substring(equals + 1));
        }
        return new Contact(
                Secret.parse(in.text("secret")),
                in.texts("address"),
                in.count("port"),
                Objects.requireNonNullElse(in.duration("patience"), Duration.ZERO),
                Math.max(1, in.count("cores")),
                environment);
    }
}
