package taskfarm.input;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import taskfarm.os.UserError;

/** Every combination of the values of {@code --over KEY=VALUES}; the last key varies fastest. */
public final class Grid extends AbstractList<List<String>> {
    private final List<List<String>> axes;
    private final int size;

    private Grid(List<List<String>> axes, int size) {
        this.axes = axes;
        this.size = size;
    }

    /** Takes the raw word of each {@code --over}. */
    public static Parameters of(List<String> options) {
        try {
            List<String> keys = options.stream().map(Grid::key).toList();
            Parameters.checkKeys(keys);
            keys.forEach(Parameters::checkUsedKey);
            List<List<List<String>>> items = options.stream().map(Grid::items).toList();
            int size = count(items);
            List<List<String>> axes = new ArrayList<>();
            for (int i = 0; i < keys.size(); i++) {
                axes.add(joined(keys.get(i), items.get(i)));
            }
            return new Parameters(keys, new Grid(axes, size));
        } catch (UserError mistake) {
            throw mistake.at("--over");
        }
    }

    @Override
    public List<String> get(int index) {
        String[] row = new String[axes.size()];
        int rest = index;
        for (int i = row.length - 1; i >= 0; i--) {
            List<String> axis = axes.get(i);
            row[i] = axis.get(rest % axis.size());
            rest /= axis.size();
        }
        return List.of(row);
    }

    @Override
    public int size() {
        return size;
    }

    private static String key(String option) {
        int equals = option.indexOf('=');
        if (equals <= 0) {
            throw new UserError("`" + option + "` has no key; write KEY=VALUES, such as T=280,300 or n=1..5");
        }
        return option.substring(0, equals);
    }

    private static List<List<String>> items(String option) {
        List<List<String>> items = new ArrayList<>();
        for (String item : option.substring(option.indexOf('=') + 1).split(",", -1)) {
            if (item.isEmpty()) {
                throw new UserError("`" + option + "` has an empty value; look for a spare comma or an unset variable,"
                        + " or give the values in a --table if it is meant");
            }
            items.add(Range.looksLikeRange(item) ? Range.of(item) : List.of(item));
        }
        return items;
    }

    /** Counts the combinations without expanding any range, so that too many are refused before they fill memory. */
    private static int count(List<List<List<String>>> axes) {
        long count = 1;
        for (List<List<String>> items : axes) {
            count *= Math.min(items.stream().mapToLong(List::size).sum(), Integer.MAX_VALUE);
            if (count > JobFile.MAX_JOBS) {
                throw Parameters.tooMany();
            }
        }
        return (int) count;
    }

    private static List<String> joined(String key, List<List<String>> items) {
        if (items.size() == 1) {
            return items.get(0);
        }
        Set<String> singles = new HashSet<>();
        List<Range> ranges = new ArrayList<>();
        for (List<String> item : items) {
            if (item instanceof Range range) {
                ranges.forEach(earlier -> refuseRepeat(key, earlier.sharedWith(range)));
                ranges.add(range);
            } else if (!singles.add(item.get(0))) {
                refuseRepeat(key, item.get(0));
            }
        }
        for (Range range : ranges) {
            singles.forEach(value -> refuseRepeat(key, range.has(value) ? value : null));
        }
        return new Chain(items);
    }

    private static void refuseRepeat(String key, @Nullable String value) {
        if (value != null) {
            throw new UserError(key + " has the value `" + value + "` twice; keep one, and to repeat a job add a"
                    + " key such as --over replica=1..3");
        }
    }

    /** One list after another. It expands no range, as that may have millions of values. */
    private static final class Chain extends AbstractList<String> {
        private final List<List<String>> parts;
        private final int[] starts;

        Chain(List<List<String>> parts) {
            this.parts = parts;
            this.starts = new int[parts.size() + 1];
            for (int i = 0; i < parts.size(); i++) {
                starts[i + 1] = starts[i] + parts.get(i).size();
            }
        }

        @Override
        public String get(int index) {
            int found = Arrays.binarySearch(starts, index);
            int part = found >= 0 ? found : -found - 2;
            return parts.get(part).get(index - starts[part]);
        }

        @Override
        public int size() {
            return starts[parts.size()];
        }
    }

    /** {@code 1..5}, {@code 5..1} or {@code 01..10}: whole numbers, both ends included, as bash's braces count them. */
    private static final class Range extends AbstractList<String> {
        private static final Pattern NUMBER = Pattern.compile("-?\\d{1,18}");
        private static final Pattern WHOLE = Pattern.compile("(-?\\d{1,18})\\.\\.(-?\\d{1,18})");
        /** Taken as text, a mistyped range would run one job in the place of many. */
        private static final Pattern LOOKS_LIKE_ONE =
                Pattern.compile("(?=.*\\d)(?=.*\\.\\.) *[-+.\\d][-+.:\\deE ]*|[a-zA-Z]\\.\\.[a-zA-Z]");

        private final long first;
        private final long last;
        private final int width;

        private Range(long first, long last, int width) {
            this.first = first;
            this.last = last;
            this.width = width;
        }

        static boolean looksLikeRange(String item) {
            return LOOKS_LIKE_ONE.matcher(item).matches();
        }

        static Range of(String item) {
            Matcher ends = WHOLE.matcher(item);
            if (!ends.matches()) {
                throw new UserError(
                        "`" + item + "` is not a range, which counts whole numbers in steps of 1, as 1..5 does;"
                                + " list the values, as in 0.1,0.2 or $(seq -s, 0.1 0.1 0.5), or give them in a --table");
            }
            String from = ends.group(1);
            String to = ends.group(2);
            boolean padded = from.matches("-?0.+") || to.matches("-?0.+");
            if (padded && (from.length() != to.length() || item.contains("-"))) {
                throw new UserError("`" + item + "` leaves open how wide the numbers are; write both ends with the same"
                        + " number of digits and no sign, as in 001..100");
            }
            Range range = new Range(Long.parseLong(from), Long.parseLong(to), padded ? from.length() : 0);
            if (Math.abs(range.last - range.first) >= JobFile.MAX_JOBS) {
                throw Parameters.tooMany();
            }
            return range;
        }

        boolean has(String value) {
            if (!NUMBER.matcher(value).matches()) {
                return false;
            }
            long number = Long.parseLong(value);
            return covers(number) && spelled(number).equals(value);
        }

        /** A value that both have, or null. If any common number is spelled alike, the highest is, as it needs the fewest zeros. */
        @Nullable
        String sharedWith(Range other) {
            long highest = Math.min(Math.max(first, last), Math.max(other.first, other.last));
            return covers(highest) && other.covers(highest) && spelled(highest).equals(other.spelled(highest))
                    ? spelled(highest)
                    : null;
        }

        @Override
        public String get(int index) {
            return spelled(last < first ? first - index : first + index);
        }

        private boolean covers(long number) {
            return Math.min(first, last) <= number && number <= Math.max(first, last);
        }

        private String spelled(long number) {
            String digits = Long.toString(number);
            return "0".repeat(Math.max(0, width - digits.length())) + digits;
        }

        @Override
        public int size() {
            return (int) Math.abs(last - first) + 1;
        }
    }
}
