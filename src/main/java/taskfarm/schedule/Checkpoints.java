package taskfarm.schedule;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import taskfarm.job.Cause;
import taskfarm.job.ExitStatus;
import taskfarm.job.Outcome;

/** Reads exit 75 of a {@code checkpoint=} job as "continue me", unless that is all it ever does. */
final class Checkpoints {
    static final int MOST_HASTY = 100;
    static final long REST_MILLIS = 100;
    private static final long HASTY_MILLIS = 1000;

    private final Map<Integer, Integer> hastyBySerial = new HashMap<>();

    Outcome read(Running running, Outcome outcome, long now) {
        if (running.record().job.needs().checkpoint() == 0) {
            return outcome;
        }
        int serial = running.attempt.serial();
        Integer before = hastyBySerial.remove(serial);
        boolean exited = outcome.cause() == Cause.EXIT || outcome.cause() == Cause.STOPPED;
        if (!exited || !Objects.equals(outcome.exit(), ExitStatus.OUT_OF_TIME)) {
            return outcome;
        }
        if (outcome.cause() == Cause.EXIT && now - running.attempt.start().toEpochMilli() < HASTY_MILLIS) {
            int hasty = before == null ? 1 : before + 1;
            if (hasty >= MOST_HASTY) {
                return outcome.as(
                        Cause.EXIT,
                        "exited with 75 (continue me) within a second of its start, " + MOST_HASTY
                                + " times in a row; check that it takes up its checkpoint");
            }
            hastyBySerial.put(serial, hasty);
        }
        return outcome.as(Cause.CHECKPOINT, "saved its state, and will be continued");
    }

    boolean wasHasty(int serial) {
        return !hastyBySerial.isEmpty() && hastyBySerial.containsKey(serial);
    }
}
