package taskfarm.state;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Event;

/**
 * What a master of {@code --allocations} needs to go on where the last one stopped: every host that the run has had, its
 * latest results, and how far its job file was read. It stays empty in any other run.
 */
public final class Roster {
    private static final Duration LONGEST_RETURN = Duration.ofSeconds(30);

    private final Map<Integer, Event.Joined> hosts = new LinkedHashMap<>();
    private final Set<Integer> up = new HashSet<>();
    private final Set<Integer> fruitless = new HashSet<>();
    private final Deque<Event.Ended> latestEnds = new ArrayDeque<>();
    private Event.@Nullable Bookmarked bookmark;

    Roster() {}

    /** Null unless a master of {@code --allocations} has planned the run, so that another can take it over. */
    public Event.@Nullable Bookmarked bookmark() {
        return bookmark;
    }

    /** In the order of joining, with those that have left. */
    public Collection<Event.Joined> hosts() {
        return hosts.values();
    }

    public boolean isUp(int hostId) {
        return up.contains(hostId);
    }

    /** How many allocations have ended with jobs waiting since any job last succeeded or saved a checkpoint. */
    public int fruitlessAllocations() {
        return fruitless.size();
    }

    /** The ends that a master could still withdraw at this time. */
    public List<Event.Ended> endsJustBefore(Instant time) {
        return latestEnds.stream().filter(ended -> isRecent(ended, time)).toList();
    }

    private static boolean isRecent(Event.Ended ended, Instant time) {
        return !ended.time().plusMillis(Event.Revoked.WINDOW_MILLIS).isBefore(time);
    }

    void begin() {
        hosts.clear();
        fruitless.clear();
        bookmark = null;
    }

    void read(Event.Bookmarked position) {
        bookmark = position;
    }

    void join(Event.Joined joined) {
        if (joined.mark() != 0) {
            hosts.put(joined.hostId(), joined);
            up.add(joined.hostId());
        }
    }

    void leave(Event.Left left, boolean jobsWait) {
        if (up.remove(left.hostId()) && jobsWait && !left.reason().equals(Event.Left.IDLE)) {
            int position = positionOf(left.hostId());
            if (position > 0 && up.stream().noneMatch(other -> positionOf(other) == position)) {
                fruitless.add(position);
            }
        }
    }

    void ended(Event.Ended ended) {
        if (bookmark == null) {
            return;
        }
        latestEnds.add(ended);
        while (!isRecent(latestEnds.element(), ended.time())) {
            latestEnds.remove();
        }
        if (ended.outcome().cause() == Cause.SUCCESS || ended.outcome().cause() == Cause.CHECKPOINT) {
            fruitless.clear();
        }
    }

    /**
     * A new master may be gone again before the hosts have told it of a signal, so the last one's latest results stay in
     * doubt for a while.
     */
    void takeOver(Instant lastSeen, Instant now) {
        List<Event.Ended> doubted = endsJustBefore(lastSeen);
        latestEnds.clear();
        for (Event.Ended ended : doubted) {
            latestEnds.add(
                    new Event.Ended(now.plus(LONGEST_RETURN), ended.attempt(), ended.outcome(), ended.verdict()));
        }
    }

    void abandon() {
        up.clear();
        latestEnds.clear();
    }

    private int positionOf(int hostId) {
        return Objects.requireNonNull(hosts.get(hostId)).position();
    }

    void walk(Image image) {
        for (long id : image.numbers(hosts.keySet())) {
            hosts.put((int) id, image.of(Event.Joined.class, hosts.get((int) id)));
        }
        for (Set<Integer> numbers : List.of(up, fruitless)) {
            for (long number : image.numbers(numbers)) {
                numbers.add((int) number);
            }
        }
        image.ofEach(latestEnds, ended -> image.of(Event.Ended.class, ended));
        bookmark = image.optional(Event.Bookmarked.class, bookmark);
    }
}
