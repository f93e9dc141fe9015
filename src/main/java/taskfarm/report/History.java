package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.State;

/**
 * When things happened, which the final state has forgotten: what the report's charts are drawn from. Its memory
 * doesn't grow with the number of attempts. Its clock counts milliseconds, and stands still between masters.
 */
public final class History implements Consumer<Event> {
    final TimelineLanes lanes = new TimelineLanes();
    final Load workers = new Load();
    /** In cores. */
    final Load busy = new Load();
    /** The part of {@link #busy} that went into attempts that failed. */
    final Load failing = new Load();

    final List<Term> terms = new ArrayList<>();
    final Set<Long> revoked = new HashSet<>();

    private final Map<Long, Attempt> running = new HashMap<>();
    private final Map<Integer, List<Event.Joined>> hosts = new HashMap<>();
    private Event.@Nullable Began began;
    private long clock;
    private Duration jobTime = Duration.ZERO;
    private int fewestCores = Integer.MAX_VALUE;

    /**
     * The time of one master.
     *
     * @param offset the clock when it began
     * @param pause since the last record of the master before it
     */
    record Term(Instant began, long offset, Duration pause) {}

    @Override
    public void accept(Event event) {
        if (event instanceof Event.Started started) {
            at(started.attempt().start());
            running.put(started.attempt().id(), started.attempt());
        } else if (event instanceof Event.Ended ended) {
            running.remove(ended.attempt().id());
            jobTime = jobTime.plus(Objects.requireNonNullElse(ended.outcome().wall(), Duration.ZERO));
            draw(ended.attempt(), at(ended.time()), ended.outcome().state());
        } else if (event instanceof Event.Joined joined) {
            join(joined);
        } else if (event instanceof Event.Left left) {
            leave(hosts.remove(left.hostId()), at(left.time()));
        } else if (event instanceof Event.Revoked revocation) {
            revoked.add(revocation.attemptId());
        } else if (event instanceof Event.Began next && !next.equals(began)) {
            closeTerm(State.INTERRUPTED);
            began = next;
            openTerm(next.time());
        } else if (event instanceof Event.Finished finished) {
            at(finished.time());
            closeTerm(State.INTERRUPTED);
        }
    }

    /** Ends what is still open: now if a master is live, else at the last record. */
    void close(boolean live, Instant now) {
        if (live) {
            long end = at(now);
            running.values().forEach(attempt -> jobTime = jobTime.plusMillis(Math.max(0, end - at(attempt.start()))));
        }
        closeTerm(live ? State.RUNNING : State.INTERRUPTED);
    }

    /** The clock at the end; never 0, so that charts can divide by it. */
    long end() {
        return Math.max(1, clock);
    }

    /** The sum of the times that were measured, as in the closing summary, and of attempts that still run. */
    long jobMillis() {
        return jobTime.toMillis();
    }

    /** The fewest cores that any attempt had. */
    int fewestCores() {
        return fewestCores;
    }

    private void openTerm(Instant time) {
        Duration pause = Duration.ZERO;
        if (!terms.isEmpty()) {
            Term last = terms.get(terms.size() - 1);
            pause = Duration.between(last.began().plusMillis(clock - last.offset()), time);
        }
        terms.add(new Term(time, clock, pause));
    }

    private void closeTerm(State ofRunning) {
        running.values().forEach(attempt -> draw(attempt, clock, ofRunning));
        running.clear();
        hosts.values().forEach(ranks -> leave(ranks, clock));
        hosts.clear();
    }

    private void join(Event.Joined joined) {
        at(joined.time());
        hosts.computeIfAbsent(joined.hostId(), id -> new ArrayList<>()).add(joined);
        lanes.openWorkers(joined.host().name(), joined.firstWorker(), joined.workers());
        lanes.openGpus(joined.host().name(), joined.host().gpus());
    }

    private void leave(@Nullable List<Event.Joined> ranks, long end) {
        if (ranks != null) {
            ranks.forEach(joined -> workers.add(Math.min(end, at(joined.time())), end, joined.workers()));
        }
    }

    private void draw(Attempt attempt, long end, State state) {
        long start = Math.min(end, at(attempt.start()));
        lanes.add(attempt, new TimelineLane.Bar(start, end, state, false, attempt.serial(), attempt.id()));
        int cores = Math.max(1, attempt.cores());
        fewestCores = Math.min(fewestCores, cores);
        busy.add(start, end, cores);
        if (state.isFailure()) {
            failing.add(start, end, cores);
        }
    }

    /** The clock's reading at this time, to which it also advances. */
    private long at(Instant time) {
        if (terms.isEmpty()) {
            openTerm(time);
        }
        Term term = terms.get(terms.size() - 1);
        long reading =
                term.offset() + Math.max(0, time.toEpochMilli() - term.began().toEpochMilli());
        clock = Math.max(clock, reading);
        return reading;
    }
}
