package taskfarm.report;

import java.time.Duration;
import java.util.Locale;
import taskfarm.os.Raw;
import taskfarm.os.Units;

/** Formats values for the HTML report. Escaping is left to the template engine. */
final class HtmlFormat {
    private HtmlFormat() {}

    /** One line of Unicode text, cut to so many characters. */
    static String text(String raw, int most) {
        return Raw.toText(Printable.line(raw, most));
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    static String duration(long millis) {
        return millis > 0 && millis < 100 ? millis + "ms" : Units.duration(Duration.ofMillis(millis));
    }

    /** A chart's coordinate, to the tenth of a unit. */
    static double round(double coordinate) {
        return Math.round(coordinate * 10) / 10.0;
    }
}
