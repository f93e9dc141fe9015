package taskfarm.workflow.map;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.os.UserError;

/**
 * A map's job file, which lists the combinations of the latest request. Its opening comments say how it was made.
 *
 * @param remote empty for a map that runs here or through a backend
 * @param template the template's digest
 */
record MapJobFile(String remote, String template) {
    private static final String TITLE = "# Written by `scheduler map`, which replaces this file each time.";
    private static final String REMOTE = "# remote: ";
    private static final String TEMPLATE = "# template: ";
    private static final String NONE = "none";

    /** Empty where there is none yet; one that the user wrote is refused. */
    static Optional<MapJobFile> read(MapPlan plan) throws IOException {
        Path file = plan.folder().resolve(MapPlan.JOB_FILE);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try (BufferedReader in = Files.newBufferedReader(file, ISO_8859_1)) {
            if (!TITLE.equals(in.readLine())) {
                throw new UserError(plan.jobFile() + ": no map wrote this file, and it would be replaced; choose"
                        + " another NAME");
            }
            String remote = after(REMOTE, in.readLine());
            return Optional.of(new MapJobFile(remote.equals(NONE) ? "" : remote, after(TEMPLATE, in.readLine())));
        }
    }

    /** Replaces the file atomically, so that a reader never sees part of the list. */
    void write(MapPlan plan) throws IOException {
        Files.createDirectories(plan.folder());
        Path draft = plan.folder().resolve(".jobs-" + ProcessHandle.current().pid());
        try {
            try (Writer out = Files.newBufferedWriter(draft, ISO_8859_1)) {
                out.write(
                        TITLE + "\n" + REMOTE + (remote.isEmpty() ? NONE : remote) + "\n" + TEMPLATE + template + "\n");
                for (Iterator<String> lines = plan.lines().iterator(); lines.hasNext(); ) {
                    out.write(lines.next() + "\n");
                }
            }
            Files.move(draft, plan.folder().resolve(MapPlan.JOB_FILE), ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static String after(String label, @Nullable String line) {
        return Objects.toString(line, "").replaceFirst(label, "");
    }
}
