package taskfarm.batch;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/** Time limits as batch systems write them. */
final class ClockTime {
    private ClockTime() {}

    /** {@code [DAYS-][[HOURS:]MINUTES:]SECONDS}; empty for anything else, such as {@code INFINITY}. */
    static Optional<Duration> parse(String text) {
        int dash = text.indexOf('-');
        int days = dash < 0 ? 0 : BatchVariables.number(text.substring(0, dash));
        long seconds = 0;
        for (String part : text.substring(dash + 1).split(":", 3)) {
            int number = BatchVariables.number(part);
            if (number < 0 || days < 0) {
                return Optional.empty();
            }
            seconds = seconds * 60 + number;
        }
        return Optional.of(Duration.ofSeconds(seconds).plusDays(days));
    }

    /** {@code HH:MM:SS}, rounded up. */
    static String format(Duration duration) {
        long seconds = (duration.toMillis() + 999) / 1000;
        return String.format(Locale.ROOT, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
}
