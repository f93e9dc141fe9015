package taskfarm.os;

import java.time.Duration;

/** Sizes and durations for people, in forms that the job file accepts. */
public final class Units {
    private static final String PREFIXES = "KMGT";

    private Units() {}

    /** Such as {@code 1.5G}; rounded up, so that it is safe to request. */
    public static String size(long bytes) {
        double value = bytes / 1024.0;
        int prefix = 0;
        while (value >= 1024 && prefix < PREFIXES.length() - 1) {
            value /= 1024;
            prefix++;
        }
        long tenths = (long) Math.ceil(value * 10);
        return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + PREFIXES.charAt(prefix);
    }

    /** Such as {@code 0.25s}, {@code 42s}, {@code 3m20s} or {@code 1d2h5m}. */
    public static String duration(Duration duration) {
        long millis = Math.max(0, duration.toMillis());
        if (millis < 10_000 && millis % 1000 != 0) {
            return hundredths(duration) + "s";
        }
        long seconds = (millis + 500) / 1000;
        String text = part(seconds / 86_400, "d")
                + part(seconds / 3600 % 24, "h")
                + part(seconds / 60 % 60, "m")
                + (seconds < 86_400 ? part(seconds % 60, "s") : "");
        return text.isEmpty() ? "0s" : text;
    }

    /** Seconds with two decimals, in any locale. {@code String.format} costs a run's start-up tens of milliseconds. */
    public static String hundredths(Duration duration) {
        long hundredths = (duration.toMillis() + 5) / 10;
        return hundredths / 100 + (hundredths % 100 < 10 ? ".0" : ".") + hundredths % 100;
    }

    /** Such as {@code 1 job} or {@code 3 jobs}. */
    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    private static String part(long number, String unit) {
        return number == 0 ? "" : number + unit;
    }
}
