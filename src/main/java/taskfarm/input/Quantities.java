package taskfarm.input;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.UserError;

/** Parses counts, sizes and durations as users type them. The caller adds the location to a {@link UserError}. */
public final class Quantities {
    private static final String NUMBER = "(\\d{1,15}(?:\\.\\d{1,9})?|\\.\\d{1,9})";
    private static final Pattern SIZE = Pattern.compile(NUMBER + "(?:([kmgt])(?:i?b)?|b)");
    private static final Pattern UNITS = Pattern.compile("(?:" + NUMBER + "d)?(?:" + NUMBER + "h)?(?:" + NUMBER
            + "m(?:in)?)?(?:" + NUMBER + "s)?(?:" + NUMBER + "ms)?");
    private static final Pattern CLOCK = Pattern.compile("(?:(\\d{1,6})-)?(\\d{1,6}):([0-5]?\\d):([0-5]?\\d)");
    private static final long[] MILLIS_OF_GROUP = {86_400_000, 3_600_000, 60_000, 1000, 1};
    private static final Duration LONGEST = Duration.ofDays(3650);
    private static final long LARGEST = 1L << 50;

    private Quantities() {}

    public static int count(String text, int least, int most) {
        try {
            int count = Integer.parseInt(text);
            if (count >= least && count <= most) {
                return count;
            }
        } catch (NumberFormatException notANumber) {
            // Reported below, as a number out of range is.
        }
        throw new UserError("`" + text + "` is not allowed here; write a whole number from " + least + " to " + most);
    }

    /** In bytes. */
    public static long size(String text) {
        Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new UserError("`" + text + "` is not a size with a unit; write one such as 500M, 2G or 1.5GiB");
        }
        int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
        double bytes = Math.ceil(Math.scalb(Double.parseDouble(size.group(1)), 10 * power));
        if (bytes < 1 || bytes > (double) LARGEST) {
            throw new UserError("`" + text + "` is out of range; write a size above 0 and at most 1024T");
        }
        return (long) bytes;
    }

    public static Duration duration(String text) {
        Duration duration = durationOrZero(text);
        if (duration.isZero()) {
            throw new UserError("`" + text + "` is no time at all; write a longer duration, or leave it out");
        }
        return duration;
    }

    public static Duration durationOrZero(String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        Matcher parts = (text.contains(":") ? CLOCK : UNITS).matcher(text.toLowerCase(Locale.ROOT));
        if (text.isEmpty() || !parts.matches()) {
            String problem = text.matches("[\\d.]+|\\d+:\\d+|\\d+-\\d+(:\\d+)?")
                    ? "is ambiguous, as batch systems disagree on its unit"
                    : "is not a duration";
            throw new UserError("`" + text + "` " + problem + "; write one such as 90s, 10m, 1h30m or 01:30:00");
        }
        double millis = 0;
        for (int group = 1; group <= parts.groupCount(); group++) {
            millis += parts.group(group) == null
                    ? 0
                    : Double.parseDouble(parts.group(group)) * MILLIS_OF_GROUP[group - 1];
        }
        if (millis > (double) LONGEST.toMillis()) {
            throw new UserError("`" + text + "` is over ten years; write a shorter duration");
        }
        return Duration.ofMillis(Math.round(millis));
    }
}
