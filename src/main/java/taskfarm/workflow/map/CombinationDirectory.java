package taskfarm.workflow.map;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import taskfarm.os.Folders;

/**
 * One combination's directory. It appears whole or not at all, with a note of what it was made from, and the map
 * never writes to it again.
 */
record CombinationDirectory(MapPlan plan, Combination combination) {
    /** The folder in NAME to which an outdated directory is moved before it is made anew. */
    static final String EARLIER = "earlier";

    private static final String NOTE = ".map";
    private static final String DRAFT = ".making";

    Path path() {
        return plan.folder().resolve(combination.directory());
    }

    boolean isCurrent(int seed) throws IOException {
        return note().equals(noteFor(seed));
    }

    /** Whether it was made for the current command, but from another template. */
    boolean differsInTemplate() throws IOException {
        List<String> note = note();
        List<String> current = noteFor(0);
        return note.size() >= 2
                && note.get(0).equals(current.get(0))
                && !note.get(1).equals(current.get(1));
    }

    /** Returns whether there was one before, which is now in {@link #EARLIER}. */
    boolean make(int seed) throws IOException {
        Path draft = plan.folder().resolve(DRAFT);
        Folders.delete(draft);
        Files.createDirectory(draft);
        Map<String, String> values = new HashMap<>(combination.values());
        values.putIfAbsent(MapPlan.SEED, Integer.toString(seed));
        plan.template().copyInto(draft, values);
        // The template may be a copy of another map's directory.
        Files.deleteIfExists(draft.resolve(NOTE));
        Files.write(draft.resolve(NOTE), noteFor(seed), ISO_8859_1);
        boolean existed = Files.exists(path(), NOFOLLOW_LINKS);
        if (existed) {
            setAside();
        }
        Files.move(draft, path(), ATOMIC_MOVE);
        return existed;
    }

    private void setAside() throws IOException {
        Path earlier = Files.createDirectories(plan.folder().resolve(EARLIER));
        int number = 1;
        while (Files.exists(earlier.resolve(combination.directory() + "." + number), NOFOLLOW_LINKS)) {
            number++;
        }
        Files.move(path(), earlier.resolve(combination.directory() + "." + number), ATOMIC_MOVE);
    }

    private List<String> noteFor(int seed) {
        return List.of(
                "command " + plan.commandDigest(combination),
                "template " + plan.template().digest(),
                "seed " + (plan.seedsTemplate() ? Integer.toString(seed) : "none"));
    }

    private List<String> note() throws IOException {
        try {
            return Files.isDirectory(path()) ? Files.readAllLines(path().resolve(NOTE), ISO_8859_1) : List.of();
        } catch (NoSuchFileException missing) {
            return List.of();
        }
    }
}
