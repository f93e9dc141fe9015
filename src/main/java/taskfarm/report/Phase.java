package taskfarm.report;

import java.util.Locale;
import taskfarm.schedule.RunState;

/** Where a run as a whole stands. */
public enum Phase {
    /** It is submitted, and no master is up yet. */
    QUEUED,
    /** A master is up. */
    RUNNING,
    /** The master wrote its last record. */
    ENDED,
    /** The master is gone without one. */
    DIED;

    public static Phase of(RunState state, boolean masterIsLive) {
        if (masterIsLive) {
            return RUNNING;
        }
        return state.finished() == null ? DIED : ENDED;
    }

    /** Whether nothing more will happen unless the user acts. */
    public boolean isOver() {
        return this == ENDED || this == DIED;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
