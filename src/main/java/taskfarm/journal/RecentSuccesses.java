package taskfarm.journal;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * The successes that a {@code revoked} record could withdraw at the place that a replay has reached. Where records are
 * lost beyond telling what they were, these successes are withdrawn in their stead.
 */
final class RecentSuccesses {
    /** A master withdraws results this old at most, by a clock that no step of its own advances by more than a stall. */
    private static final long REACH_MILLIS = 2_000;

    private static final long STALL_MILLIS = 500;
    private static final String REASON = "damage in the journal may hide that its success was withdrawn";
    private static final int FIELDS = 3;

    /** The clock, serial and attempt id of each success, as numbers: a large run has 200,000 within reach. */
    private long[] successes = new long[64 * FIELDS];

    private int size;
    private long clock;
    private long lastMillis;
    private boolean isMap;
    private int segmentStart;
    private Event.@Nullable Began began;
    private int hosts;
    /** Whether a batch system or a signal to an agent may reach the jobs of this segment's master. */
    private boolean exposed;

    void beginSegment() {
        size = isMap ? size : 0;
        segmentStart = size;
        began = null;
        hosts = 0;
        exposed = false;
    }

    void see(Event event) {
        if (event instanceof Event.Ended ended) {
            if (ended.outcome().cause() == Cause.SUCCESS) {
                advance(ended.time());
                add(ended.attempt());
            }
        } else if (event instanceof Event.Joined joined) {
            Event.Began master = began;
            exposed |= ++hosts > 1
                    || joined.host().end() != null
                    || master == null
                    || !joined.host().name().equals(master.host());
        } else if (event instanceof Event.Began master) {
            began = master;
            exposed |= !master.batchJob().isEmpty();
            isMap |= master.resumeCommand().matches("(?s).*scheduler'? map .*");
        } else if (event instanceof Event.Finished) {
            clock += REACH_MILLIS + 1;
        }
    }

    /** @param showsRevoked whether the lost bytes are known to hold a withdrawal, whatever kind of run this is */
    List<Event.Revoked> afterLoss(boolean showsRevoked) {
        int first = size;
        if (isMap && hosts == 0 && size == segmentStart) {
            // Before its first job, a map withdraws the successes whose directories it makes anew, however old.
            first = 0;
        } else if (exposed || showsRevoked) {
            first = firstInReach(segmentStart);
        }
        List<Event.Revoked> withdrawn = new ArrayList<>();
        for (int at = first; at < size; at += FIELDS) {
            withdrawn.add(new Event.Revoked((int) successes[at + 1], successes[at + 2], REASON));
        }
        size = first;
        segmentStart = Math.min(segmentStart, first);
        // The coming of another host may be among what was lost.
        exposed = true;
        return withdrawn;
    }

    /** The master read its clock at each success, and in between, so that ran no slower than this one. */
    private void advance(Instant time) {
        long millis = time.toEpochMilli();
        clock += Math.max(0, Math.min(STALL_MILLIS, millis - lastMillis));
        lastMillis = millis;
    }

    private void add(Attempt attempt) {
        if (size == successes.length) {
            int first = isMap ? 0 : firstInReach(0);
            long[] moved = size - first > successes.length / 2 ? new long[2 * successes.length] : successes;
            System.arraycopy(successes, first, moved, 0, size - first);
            successes = moved;
            size -= first;
        }
        successes[size++] = clock;
        successes[size++] = attempt.serial();
        successes[size++] = attempt.id();
    }

    private int firstInReach(int from) {
        int first = from;
        while (first < size && clock - successes[first] > REACH_MILLIS) {
            first += FIELDS;
        }
        return first;
    }
}
