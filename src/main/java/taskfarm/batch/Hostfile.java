package taskfarm.batch;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import taskfarm.job.FarmError;
import taskfarm.job.PathNames;
import taskfarm.job.Raw;
import taskfarm.job.UserError;

/** Reads a list of hosts as MPJ Express, Open MPI, MPICH or PBS would write it. */
public final class Hostfile {
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAX_CPUS = 100_000;
    private static final String BOM = Raw.fromText("\uFEFF");
    private static final String FORMS = "write HOST, HOST N, HOST:N or HOST slots=N";

    private Hostfile() {}

    /** One grant for each host. A name without a count has 0 CPUs; a repeated one has a CPU for each mention. */
    public static List<Grant> read(String rawPath) {
        List<Grant> grants = new ArrayList<>();
        List<String> lines = content(rawPath).lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).split("#", 2)[0].strip();
            try {
                if (!line.isEmpty()) {
                    grants.add(grant(line));
                }
            } catch (UserError e) {
                throw e.at(rawPath + ":" + (i + 1));
            }
        }
        if (grants.isEmpty()) {
            throw new UserError(rawPath + ": names no host; " + FORMS + " on each line");
        }
        return Grants.merge(grants);
    }

    private static String content(String name) {
        Path path = Raw.path(PathNames.resolve("/proc/self/cwd", name));
        try (InputStream in = Files.newInputStream(path)) {
            String content = Raw.of(in.readNBytes(MAX_BYTES + 1));
            if (content.length() > MAX_BYTES) {
                throw new UserError(name + ": is larger than 16 MiB; name a file with a host on each line");
            }
            if (content.indexOf('\0') >= 0) {
                throw new UserError(name + ": holds NUL bytes, as UTF-16 does; save it as plain text");
            }
            return content.startsWith(BOM) ? content.substring(BOM.length()) : content;
        } catch (IOException e) {
            throw new UserError(name + ": " + FarmError.reason(e) + "; name a file with a host on each line");
        }
    }

    private static Grant grant(String line) {
        String[] fields = line.replaceAll("\\s*=\\s*", "=").split("\\s+", -1);
        String host = fields[0];
        int cpus = 0;
        int colon = host.indexOf(':');
        if (colon >= 0 && colon == host.lastIndexOf(':')) { // more colons make an IPv6 address
            cpus = cpus(host.substring(colon + 1));
            host = host.substring(0, colon);
        }
        int most = 0;
        for (int i = 1; i < fields.length; i++) {
            String field = fields[i].toLowerCase(Locale.ROOT);
            if (field.matches("max[-_]slots=.*")) {
                most = cpus(field.substring(field.indexOf('=') + 1));
            } else if (cpus == 0) {
                cpus = cpus(field.replaceFirst("^(slots|cpu)=", ""));
            } else {
                throw new UserError("'" + fields[i] + "' follows the count; " + FORMS);
            }
        }
        return new Grant(host, cpus == 0 ? most : cpus);
    }

    private static int cpus(String text) {
        int cpus = BatchVariables.number(text);
        if (cpus < 1 || cpus > MAX_CPUS) {
            throw new UserError("'" + text + "' is not a count of CPUs from 1 to " + MAX_CPUS + "; " + FORMS);
        }
        return cpus;
    }
}
