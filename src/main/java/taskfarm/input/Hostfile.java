package taskfarm.input;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import taskfarm.os.UserError;

/** Reads a list of hosts as MPJ Express, Open MPI, MPICH or PBS would write it. */
public final class Hostfile {
    private static final int MAX_LINES = 1_000_000;
    private static final int MAX_CPUS = 100_000;
    private static final String FORMS = "write HOST, HOST N, HOST:N or HOST slots=N";

    private Hostfile() {}

    /** A value for each line that names a host, made from the name and its CPUs: 0 where the line gives no count. */
    public static <T> List<T> read(InputFile file, BiFunction<String, Integer, T> entry) {
        List<T> entries = new ArrayList<>();
        file.read((text, number) -> {
            if (number > MAX_LINES) {
                throw new UserError("the file has more than a million lines; name a file with a host on each line");
            }
            String line = text.split("#", 2)[0].strip();
            if (!line.isEmpty()) {
                entries.add(parse(line, entry));
            }
        });
        if (entries.isEmpty()) {
            throw new UserError(file.name() + ": names no host; " + FORMS + " on each line");
        }
        return entries;
    }

    private static <T> T parse(String line, BiFunction<String, Integer, T> entry) {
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
        return entry.apply(host, cpus == 0 ? most : cpus);
    }

    private static int cpus(String text) {
        int cpus = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 0;
        if (cpus < 1 || cpus > MAX_CPUS) {
            throw new UserError("'" + text + "' is not a count of CPUs from 1 to " + MAX_CPUS + "; " + FORMS);
        }
        return cpus;
    }
}
