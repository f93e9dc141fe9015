package taskfarm.workflow.map;

import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.input.Parameters;

/** Finds and fills {@code {KEY}}. After a dollar sign, braces belong to the shell or to LAMMPS, and stay. */
final class Braces {
    /** With its braces and a dollar sign. */
    static final int LONGEST = Parameters.LONGEST_KEY + 3;

    private static final Pattern NAME =
            Pattern.compile("\\{(?<!\\$\\{)([^{}\\n]{1," + Parameters.LONGEST_KEY + "}+)\\}");

    private Braces() {}

    static void names(String text, Consumer<String> names) {
        NAME.matcher(text).results().forEach(found -> names.accept(found.group(1)));
    }

    /** One pass, so that braces in a value stay text. */
    static String fill(String text, Map<String, String> values) {
        return NAME.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        Objects.requireNonNullElse(values.get(found.group(1)), found.group())));
    }
}
