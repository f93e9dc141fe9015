package taskfarm.input;

import java.util.AbstractList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.UserError;

/** {@code 1..5}, {@code 5..1} or {@code 01..10}: whole numbers, both ends included, as bash's braces count them. */
final class Range extends AbstractList<String> {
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

    static boolean isMeant(String item) {
        return LOOKS_LIKE_ONE.matcher(item).matches();
    }

    static Range of(String item) {
        Matcher ends = WHOLE.matcher(item);
        if (!ends.matches()) {
            throw new UserError("`" + item + "` is not a range, which counts whole numbers in steps of 1, as 1..5 does;"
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

    @Override
    public String get(int index) {
        String digits = Long.toString(last < first ? first - index : first + index);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    @Override
    public int size() {
        return (int) Math.abs(last - first) + 1;
    }
}
