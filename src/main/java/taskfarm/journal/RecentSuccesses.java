package taskfarm.journal;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * The successes that a {@code revoked} record could withdraw at the current point of a replay. Where damage may hide
 * such a record, all of them are withdrawn to be safe.
 */
final class RecentSuccesses {

    private static final String REASON = "damage in the journal may hide that its success was withdrawn";
    private static final int FIELDS = 3;

    /** The time, serial and attempt id of each success. They are not objects because a large run has 200,000. */
    private long[] successes = new long[64 * FIELDS];

    private int size;
    private long clock;
    private long lastMillis;
    private boolean isMap;
    private int segmentStart;
    private Event.@Nullable Began began;
    private int hosts;
    /** Whether a batch system or a signal to an agent may reach the jobs of this segment's master. */
    private boolean mayBeSignalled;

    void beginSegment() {
        size = isMap ? size : 0;
        segmentStart = size;
        began = null;
        hosts = 0;
        mayBeSignalled = false;
    }

    void see(Event event) {
        if (event instanceof Event.Ended ended) {
            if (ended.outcome().cause() == Cause.SUCCESS) {
                advance(ended.time());
                add(ended.attempt());
            }
        } else if (event instanceof Event.Joined joined) {
            Event.Began master = began;
            mayBeSignalled |= ++hosts > 1
                    || joined.host().end() != null
                    || master == null
                    || !joined.host().name().equals(master.host());
        } else if (event instanceof Event.Began master) {
            began = master;
            mayBeSignalled |= !master.batchJob().isEmpty();
            isMap |= master.resumeCommand().matches("(?s).*scheduler'? map .*");
        } else if (event instanceof Event.Finished) {
            clock += Event.Revoked.WINDOW_MILLIS + 1;
        }
    }

    /** @param showsRevoked whether the lost bytes are known to hold a withdrawal, whatever kind of run this is */
    List<Event.Revoked> afterLoss(boolean showsRevoked) {
        int first = size;
        if (isMap && hosts == 0 && size == segmentStart) {
            // Before its first job, a map withdraws the successes whose directories it makes anew, however old.
            first = 0;
        } else if (mayBeSignalled || showsRevoked) {
            first = firstInWindow(segmentStart);
        }
        List<Event.Revoked> withdrawn = new ArrayList<>();
        for (int at = first; at < size; at += FIELDS) {
            withdrawn.add(new Event.Revoked((int) successes[at + 1], successes[at + 2], REASON));
        }
        size = first;
        segmentStart = Math.min(segmentStart, first);
        // The lost bytes may also have recorded that another host joined.
        mayBeSignalled = true;
        return withdrawn;
    }

    /**
     * The master advanced its clock at each success and also in between. So this clock is never faster, and keeps every
     * success that the master could have withdrawn.
     */
    private void advance(Instant time) {
        long millis = time.toEpochMilli();
        clock += Math.max(0, Math.min(Event.Revoked.LONGEST_STEP_MILLIS, millis - lastMillis));
        lastMillis = millis;
    }

    private void add(Attempt attempt) {
        if (size == successes.length) {
            int first = isMap ? 0 : firstInWindow(0);
            long[] moved = size - first > successes.length / 2 ? new long[2 * successes.length] : successes;
            System.arraycopy(successes, first, moved, 0, size - first);
            successes = moved;
            size -= first;
        }
        successes[size++] = clock;
        successes[size++] = attempt.serial();
        successes[size++] = attempt.id();
    }

    private int firstInWindow(int from) {
        int first = from;
        while (first < size && clock - successes[first] > Event.Revoked.WINDOW_MILLIS) {
            first += FIELDS;
        }
        return first;
    }
}
