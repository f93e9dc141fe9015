package taskfarm.workflow.map;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import taskfarm.input.JobFile;
import taskfarm.input.Parameters;
import taskfarm.input.Word;
import taskfarm.os.PathNames;
import taskfarm.os.UserError;

/**
 * Chooses which of a table's columns name the jobs' directories, and so make their identity. At first that is all but
 * those of settings. Where a column that no job uses is added later, such as one of notes, the earlier names are kept,
 * so that the finished jobs stand.
 */
final class DirectoryKeys {
    private DirectoryKeys() {}

    /** @param jobFile that of the map's last request, if any, whose directories show the keys that it had */
    static List<String> choose(Parameters table, Predicate<String> isUsed, List<String> settings, Path jobFile) {
        List<String> keys = table.keys();
        Set<String> earlier = directoriesIn(jobFile);
        Set<List<String>> candidates = new LinkedHashSet<>();
        if (!earlier.isEmpty()) {
            String sample = "," + earlier.iterator().next();
            candidates.add(keys);
            candidates.add(keys.stream()
                    .filter(key -> sample.contains("," + Combination.escaped(key) + "="))
                    .toList());
            // A long name is cut, and shows only its first keys. Columns are mostly added at the end, or one at a time.
            for (int i = keys.size() - 1; i >= 0; i--) {
                String left = keys.get(i);
                candidates.add(keys.subList(0, i));
                candidates.add(keys.stream().filter(key -> !key.equals(left)).toList());
                candidates.add(keys.subList(0, i + 1).stream()
                        .filter(key -> !settings.contains(key))
                        .toList());
            }
        }
        for (List<String> kept : candidates) {
            if (!kept.isEmpty()
                    && keys.stream().allMatch(key -> kept.contains(key) || !isUsed.test(key))
                    && directories(table, kept).anyMatch(earlier::contains)
                    && areDistinct(table, kept)) {
                return kept;
            }
        }
        List<String> parameters =
                keys.stream().filter(key -> !settings.contains(key)).toList();
        return settings.isEmpty() || areDistinct(table, parameters) ? parameters : keys;
    }

    private static boolean areDistinct(Parameters table, List<String> kept) {
        return kept.size() == table.keys().size()
                || directories(table, kept).distinct().count() == table.rows().size();
    }

    private static Stream<String> directories(Parameters table, List<String> kept) {
        return table.rows().stream()
                .map(row -> Combination.of(table.keys(), row, kept).directory());
    }

    private static Set<String> directoriesIn(Path jobFile) {
        try (Stream<String> lines = Files.lines(jobFile, ISO_8859_1)) {
            return lines.filter(JobFile::isFilled)
                    .map(line -> PathNames.lastPart(Word.split(line).get(0).text()))
                    .collect(Collectors.toSet());
        } catch (IOException | UncheckedIOException | UserError none) {
            // A file that no map wrote is refused later, with its own message.
            return Set.of();
        }
    }
}
