package taskfarm.workflow;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import taskfarm.job.UserError;

/** Catches keys that reach no job: every combination would succeed, and with the same value. */
final class KeyUse {
    /** Punctuation, blanks, no-break spaces and zero-width spaces, in raw text. */
    private static final Pattern DECORATION = Pattern.compile("[\\p{Punct}\\s]|\\xc2?\\xa0|\\xe2\\x80\\x8b");

    private KeyUse() {}

    static boolean resembles(String name, String key) {
        return bare(name).equals(bare(key));
    }

    /** @param names what stands in braces in the arguments and the template */
    static void check(List<String> keys, Set<String> names, boolean fromTable, Consumer<String> warnings) {
        List<String> unused = keys.stream().filter(key -> !names.contains(key)).toList();
        for (String key : unused) {
            for (String name : names) {
                if (!keys.contains(name) && resembles(name, key)) {
                    throw new UserError("`{" + name + "}` would not be filled, as the key is spelled `" + key
                            + "`; spell both alike, letter case included");
                }
            }
        }
        if (unused.isEmpty()) {
            return;
        }
        String nowhere = "no argument and no file of a --template holds `{" + String.join("}` or `{", unused) + "}`";
        if (fromTable && unused.size() == keys.size()) {
            throw new UserError("--table: " + nowhere + "; use a key in braces, and check that the first row names the"
                    + " keys, separated by commas, semicolons or tabs");
        }
        warnings.accept(nowhere + ", so the jobs aren't told of it (after a `$`, braces are not filled)");
    }

    private static String bare(String name) {
        return DECORATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
