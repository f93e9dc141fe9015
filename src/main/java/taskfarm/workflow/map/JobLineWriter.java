package taskfarm.workflow.map;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import taskfarm.input.Lines;
import taskfarm.input.Word;
import taskfarm.job.Placeholders;
import taskfarm.os.UserError;

/**
 * Writes a combination as a line of the job file, and refuses what that file would not give back as it was.
 *
 * @param folder NAME as typed; null where the jobs run in the launch directory
 * @param expected the files of {@code --expect}
 * @param settingColumns keys such as {@code @cores}
 */
record JobLineWriter(
        @Nullable String folder, List<String> arguments, List<String> expected, List<String> settingColumns) {
    /**
     * These characters stand in for {@code {seed}} and {@code {cores}} while a word is searched for text that the run
     * would mistake for a placeholder. Neither can occur in raw text.
     */
    private static final Map<String, String> STAND_INS = Map.of("seed", "\u0100", "cores", "\u0101");

    String line(Combination combination) {
        StringJoiner line = new StringJoiner(" ");
        line.add(folder == null ? "." : Word.quote(folder + "/" + combination.directory()));
        // Without a FILE, even an empty one, a setting such as name= would be taken for it.
        if (!settingColumns.isEmpty()) {
            line.add(Word.quote(""));
        }
        for (String key : settingColumns) {
            String value = combination.values().getOrDefault(key, "");
            if (!value.isEmpty()) {
                line.add(Word.quote(key.substring(1) + "="
                        + filled(List.of(value), combination).get(0)));
            }
        }
        for (String file : filled(expected, combination)) {
            line.add(Word.quote("expect=" + file));
        }
        if (!arguments.isEmpty()) {
            line.add("--");
            arguments(combination).forEach(word -> line.add(Word.quote(word)));
        }
        String text = line.toString();
        if (text.length() > Lines.MAX_LINE) {
            throw refusal(combination, "the arguments are longer than a job file's limit of 64 KiB");
        }
        if (text.chars().anyMatch(c -> c < '\t' || c == '\n' || c == '\r')) {
            throw refusal(combination, "a job file can't hold the line break or control character in this job's words");
        }
        return text;
    }

    List<String> arguments(Combination combination) {
        return filled(arguments, combination);
    }

    private static List<String> filled(List<String> words, Combination combination) {
        Map<String, String> values = new HashMap<>(STAND_INS);
        values.putAll(combination.values());
        return words.stream()
                .map(word -> restored(Braces.fill(word, values), combination))
                .toList();
    }

    private static String restored(String word, Combination combination) {
        String restored = word.replace("\u0100", Placeholders.SEED).replace("\u0101", Placeholders.CORES);
        for (String placeholder : Placeholders.ALL) {
            if (word.contains(placeholder)) {
                throw refusal(
                        combination,
                        "`" + restored + "` holds `" + placeholder + "` as text, which a job file would replace");
            }
        }
        return restored;
    }

    private static UserError refusal(Combination combination, String problem) {
        return new UserError(
                combination.directory() + ": " + problem + "; put that text in a script, or in a file of --template");
    }
}
