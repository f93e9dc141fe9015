package taskfarm.report;

import java.util.Locale;

/** The forms in which a {@link Table} can be written. */
public enum Format {
    TABLE,
    TSV,
    CSV,
    JSON;

    /** As users type it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
