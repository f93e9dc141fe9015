package taskfarm.report;

import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One value of a table.
 *
 * @param content raw text, or a number as JSON spells it; empty where unknown
 */
public record Cell(Kind kind, String content) {
    public static final Cell UNKNOWN = new Cell(Kind.UNKNOWN, "");

    /** What JSON makes of a cell: a string, a number or null. */
    public enum Kind {
        TEXT,
        NUMBER,
        UNKNOWN
    }

    public static Cell text(@Nullable String raw) {
        return raw == null ? UNKNOWN : new Cell(Kind.TEXT, raw);
    }

    /** Text where there is any, else unknown. */
    public static Cell stated(String raw) {
        return raw.isEmpty() ? UNKNOWN : text(raw);
    }

    /** A whole or finite number. */
    public static Cell number(@Nullable Number number) {
        return number == null ? UNKNOWN : new Cell(Kind.NUMBER, number.toString());
    }

    /** Seconds, to the millisecond. */
    public static Cell seconds(@Nullable Duration duration) {
        return duration == null ? UNKNOWN : number(BigDecimal.valueOf(duration.toMillis(), 3));
    }
}
