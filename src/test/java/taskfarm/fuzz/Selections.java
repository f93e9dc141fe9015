package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import taskfarm.job.Ranges;
import taskfarm.os.FileGlob;
import taskfarm.os.Glob;
import taskfarm.os.Raw;
import taskfarm.os.Regex;
import taskfarm.os.UserError;

/** An input's lines are a {@code --lines}, a glob, a regular expression, and a text for the last two. */
final class Selections {
    private static final int MOST = 200;

    private Selections() {}

    static void all(byte[] input, Path scratch) {
        String[] lines = (Raw.of(input) + "\n\n\n").split("\n", -1);
        ranges(lines[0]);
        glob(lines[1], lines[3]);
        regex(lines[2], lines[3]);
    }

    private static void ranges(String text) {
        Ranges ranges;
        try {
            ranges = Ranges.parse(text);
        } catch (IllegalArgumentException refusal) {
            assertThat(refusal).isExactlyInstanceOf(IllegalArgumentException.class);
            return;
        }
        assertThat(Ranges.parse(ranges.toString())).isEqualTo(ranges);
        assertThat(ranges.inParts(2).stream().map(Ranges::toString).collect(Collectors.joining(",")))
                .isEqualTo(ranges.toString());
        BitSet written = new BitSet();
        for (String word : text.replaceFirst("^[, \t\r]+", "").split("[, \t\r]+", 0)) {
            String[] ends = word.split("-", -1);
            String last = ends[ends.length - 1];
            int end = last.isEmpty() ? MOST : Math.min(MOST, Integer.parseInt(last));
            written.set(Math.min(MOST + 1, Integer.parseInt(ends[0])), end + 1);
        }
        BitSet visited = new BitSet();
        ranges.forEachUpTo(MOST, visited::set);
        BitSet contained = new BitSet();
        for (int number = 0; number <= MOST; number++) {
            contained.set(number, ranges.contains(number));
        }
        assertThat(visited).isEqualTo(written).isEqualTo(contained);
    }

    private static void glob(String glob, String text) {
        boolean matches = Glob.matches(glob, text);
        if (matches) {
            assertThat(text).startsWith(Glob.literalStart(glob));
        }
        if (glob.indexOf('[') < 0) {
            assertThat(matches).isEqualTo(matchesByTable(glob, text));
        }
        if (FileGlob.of("/w", glob).matches("/w/" + text) && !(glob + text).contains("/") && !glob.startsWith(".")) {
            assertThat(matches)
                    .as("input= matches only what the plain glob does")
                    .isTrue();
        }
    }

    /** Keeps the lengths of the text's beginnings that match the glob so far. */
    private static boolean matchesByTable(String glob, String text) {
        BitSet lengths = new BitSet();
        lengths.set(0);
        for (char sign : glob.toCharArray()) {
            BitSet next = new BitSet();
            if (sign == '*' && !lengths.isEmpty()) {
                next.set(lengths.nextSetBit(0), text.length() + 1);
            }
            lengths.stream()
                    .filter(at -> at < text.length() && (sign == '?' || sign == text.charAt(at)))
                    .forEach(at -> next.set(at + 1));
            lengths = next;
        }
        return lengths.get(text.length());
    }

    private static void regex(String expression, String text) {
        try {
            Regex regex = new Regex("--matching", expression, 100_000);
            boolean occurs = regex.occursIn(text);
            assertThat(regex.<Boolean>search(Raw.toText(text), Matcher::find)).isEqualTo(occurs);
            assertThat(regex.groupNames()).allMatch(name -> expression.contains("(?<" + name + ">"));
        } catch (UserError refusal) {
            assertThat(refusal.getMessage()).startsWith("--matching ");
        }
    }
}
