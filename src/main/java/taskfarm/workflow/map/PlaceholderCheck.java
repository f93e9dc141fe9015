package taskfarm.workflow.map;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import taskfarm.input.Parameters;
import taskfarm.input.Settings;
import taskfarm.os.UserError;

/**
 * Checks a map's keys against the placeholders in its arguments and template. A mismatch has to be caught here, because
 * the jobs would succeed with the wrong input.
 */
final class PlaceholderCheck {
    /** Punctuation, blanks, no-break spaces and zero-width spaces, in raw text. */
    private static final Pattern DECORATION = Pattern.compile("[\\p{Punct}\\s]|\\xc2?\\xa0|\\xe2\\x80\\x8b");

    private static final Pattern WORD = Pattern.compile("[A-Za-z]\\w*");
    private static final List<String> FILLED_BY_THE_RUN = List.of(MapPlan.SEED, "cores", "ranks");
    private static final int MOST_UNKNOWN_NAMES = 5;

    private final Set<String> normalizedKeys = new HashSet<>();
    private final Set<String> names = new TreeSet<>();
    private final Set<String> unknownNames = new TreeSet<>();

    PlaceholderCheck(List<String> keys) {
        keys.forEach(key -> normalizedKeys.add(normalized(key)));
    }

    /** Records a name that was found in braces, and returns whether it may have to be filled. */
    boolean note(String name) {
        if (FILLED_BY_THE_RUN.contains(name) || normalizedKeys.contains(normalized(name))) {
            names.add(name);
            return true;
        }
        if (unknownNames.size() < MOST_UNKNOWN_NAMES && WORD.matcher(name).matches()) {
            unknownNames.add(name);
        }
        return false;
    }

    /** A table's keys as the placeholders spell them, where only letter case or a leading {@code #} differs and the match is unambiguous. */
    List<String> respelled(List<String> keys, Consumer<String> warnings) {
        return keys.stream().map(key -> respelled(key, keys, warnings)).toList();
    }

    void check(List<String> keys, boolean fromTable, Consumer<String> warnings) {
        List<String> unused = keys.stream().filter(key -> !names.contains(key)).toList();
        keys.stream().filter(key -> !fromTable || names.contains(key)).forEach(Parameters::checkUsedKey);
        if (keys.contains("cores")) {
            warnings.accept("--table: the column `cores` reserves no cores; call it @cores for that");
        }
        boolean noneIsUsed = unused.size() == keys.size();
        List<String> settings = fromTable ? settingColumns(keys) : List.of();
        unused = unused.stream().filter(key -> !settings.contains(key)).toList();
        for (String key : unused) {
            for (String name : names) {
                if (!keys.contains(name) && normalized(name).equals(normalized(key))) {
                    throw new UserError("`{" + name + "}` would not be filled, as the key is spelled `" + key
                            + "`; spell both alike, letter case included");
                }
            }
        }
        String nowhere = "no argument and no file of a --template holds " + inBraces(unused);
        if (fromTable && noneIsUsed) {
            throw new UserError("--table: " + nowhere + "; use a key in braces, and check that the first row names the"
                    + " keys, separated by commas, semicolons or tabs");
        }
        if (!unused.isEmpty()) {
            warnings.accept(nowhere + ", so the jobs aren't told of it (after a `$`, braces are not filled)");
        }
        if (!unknownNames.isEmpty()) {
            warnings.accept(
                    "there is no key for " + inBraces(List.copyOf(unknownNames)) + ", which the jobs get as it is");
        }
    }

    boolean isUsed(String key) {
        return names.contains(key);
    }

    /** The columns such as {@code @cores} that give their row's settings, as no job takes them for a parameter. */
    List<String> settingColumns(List<String> keys) {
        return keys.stream()
                .filter(key -> key.startsWith("@")
                        && !isUsed(key)
                        && Settings.KEYS.contains(key.substring(1).toLowerCase(Locale.ROOT)))
                .toList();
    }

    private String respelled(String key, List<String> keys, Consumer<String> warnings) {
        List<String> spellings = names.stream()
                .filter(name -> key.equalsIgnoreCase(name) || key.equalsIgnoreCase("#" + name))
                .toList();
        if (spellings.size() != 1 || keys.contains(spellings.get(0))) {
            return key;
        }
        warnings.accept("--table: the column `" + key + "` is taken for " + inBraces(spellings));
        return spellings.get(0);
    }

    private static String inBraces(List<String> names) {
        return "`{" + String.join("}` or `{", names) + "}`";
    }

    private static String normalized(String name) {
        return DECORATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
