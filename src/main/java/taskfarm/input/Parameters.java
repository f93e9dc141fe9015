package taskfarm.input;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import taskfarm.os.UserError;

/**
 * What {@code map} was asked for: distinct combinations of raw values, in input order.
 *
 * @param rows a value for each key; a row may be made only when it is asked for
 */
public record Parameters(List<String> keys, List<List<String>> rows) {
    public static final int LONGEST_KEY = 200;

    /** The columns that follow the keys in the table that {@code map} prints. */
    public static final List<String> OWN_COLUMNS = List.of("state", "value");

    /** The same values under other keys. */
    public Parameters withKeys(List<String> newKeys) {
        checkKeys(newKeys);
        return new Parameters(newKeys, rows);
    }

    /** Throws a {@link UserError} to which the caller adds the file and line, or the option. */
    static void checkKeys(List<String> keys) {
        Set<String> seen = new HashSet<>();
        for (String key : keys) {
            checkKey(key);
            if (!seen.add(key)) {
                throw new UserError("the key `" + key + "` is given twice; keep one, or rename one");
            }
        }
    }

    static UserError tooMany() {
        return new UserError("more than the limit of 10 million combinations; ask for fewer, under several names");
    }

    private static void checkKey(String key) {
        if (key.length() > LONGEST_KEY) {
            throw new UserError("a key is longer than the limit of " + LONGEST_KEY + " bytes; shorten it");
        }
        if (key.equals(".") || key.equals("/") || key.chars().anyMatch(c -> c < ' ' || c == '{' || c == '}')) {
            throw new UserError("`" + key + "` can't be a key; write a name without braces or line breaks, such as T");
        }
    }

    /** Refuses a key that the jobs use, but that means something else to the farm. A table's other columns may have any name. */
    public static void checkUsedKey(String key) {
        if (OWN_COLUMNS.contains(key)) {
            throw new UserError("`" + key + "` is a column of the answer, so it can't be a key; choose another name");
        }
        if (key.equals("cores")) {
            throw new UserError("a key `cores` would reserve no cores; call it threads, and give the most that a job"
                    + " takes as --cores");
        }
    }
}
