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
import taskfarm.report.TimelineLanes.Lane;

/**
 * Collects the timing of a run's events, which {@code RunState} doesn't keep, for the report's charts. Its memory
 * doesn't grow with the number of attempts. Its clock counts milliseconds, and leaves out the pauses between one
 * master's last record and the next master's start.
 */
public final class History implements Consumer<Event> {
    final TimelineLanes lanes = new TimelineLanes();
    final TimeSeries workers = new TimeSeries();
    /** In cores. */
    final TimeSeries busy = new TimeSeries();
    /** The part of {@link #busy} that went into attempts that failed. */
    final TimeSeries failing = new TimeSeries();

    final List<MasterPeriod> periods = new ArrayList<>();
    final Set<Long> revoked = new HashSet<>();

    private final Map<Long, Attempt> running = new HashMap<>();
    private final ExtraLanes extraLanes = new ExtraLanes(lanes);
    private final Map<Integer, List<Event.Joined>> hosts = new HashMap<>();
    private Event.@Nullable Began began;
    private long clock;
    private Duration jobTime = Duration.ZERO;
    private int fewestCores = Integer.MAX_VALUE;

    /**
     * The period in which one master ran.
     *
     * @param offset the clock when it began
     * @param pause since the last record of the master before it
     */
    record MasterPeriod(Instant began, long offset, Duration pause) {}

    @Override
    public void accept(Event event) {
        if (event instanceof Event.Started started) {
            for (Attempt part : started.attempt().byHost()) {
                extraLanes.start(part, advanceTo(part.start()));
            }
            running.put(started.attempt().id(), started.attempt());
        } else if (event instanceof Event.Ended ended) {
            running.remove(ended.attempt().id());
            jobTime = jobTime.plus(Objects.requireNonNullElse(ended.outcome().wall(), Duration.ZERO));
            addAttempt(ended.attempt(), advanceTo(ended.time()), ended.outcome().state());
        } else if (event instanceof Event.Joined joined) {
            join(joined);
        } else if (event instanceof Event.Left left) {
            leave(hosts.remove(left.hostId()), advanceTo(left.time()));
        } else if (event instanceof Event.Revoked revocation) {
            revoked.add(revocation.attemptId());
        } else if (event instanceof Event.Began next && !next.equals(began)) {
            closePeriod(State.INTERRUPTED);
            began = next;
            openPeriod(next.time());
        } else if (event instanceof Event.Finished finished) {
            advanceTo(finished.time());
            closePeriod(State.INTERRUPTED);
        }
    }

    /** Ends the attempts and hosts that are still open: now if a master is live, else at the last record. */
    void close(boolean live, Instant now) {
        if (live) {
            long end = advanceTo(now);
            running.values()
                    .forEach(attempt -> jobTime = jobTime.plusMillis(Math.max(0, end - advanceTo(attempt.start()))));
        }
        closePeriod(live ? State.RUNNING : State.INTERRUPTED);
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

    private void openPeriod(Instant time) {
        Duration pause = Duration.ZERO;
        if (!periods.isEmpty()) {
            MasterPeriod last = periods.get(periods.size() - 1);
            pause = Duration.between(last.began().plusMillis(clock - last.offset()), time);
        }
        periods.add(new MasterPeriod(time, clock, pause));
    }

    private void closePeriod(State ofRunning) {
        running.values().forEach(attempt -> addAttempt(attempt, clock, ofRunning));
        running.clear();
        hosts.values().forEach(joins -> leave(joins, clock));
        hosts.clear();
        extraLanes.clear();
    }

    private void join(Event.Joined joined) {
        advanceTo(joined.time());
        hosts.computeIfAbsent(joined.hostId(), id -> new ArrayList<>()).add(joined);
        lanes.openWorkers(joined.host().name(), joined.firstWorker(), joined.workers());
        lanes.openGpus(joined.host().name(), joined.host().gpus());
        // Release 0.1.0 didn't record it, but in an allocation the workers share the CPUs equally.
        int guess = began != null && began.isCharged() ? joined.host().cpus() / Math.max(1, joined.workers()) : 1;
        extraLanes.join(joined, joined.coresPerWorker() > 0 ? joined.coresPerWorker() : Math.max(1, guess));
    }

    private void leave(@Nullable List<Event.Joined> joins, long end) {
        if (joins != null) {
            joins.forEach(joined -> workers.add(Math.min(end, advanceTo(joined.time())), end, joined.workers()));
        }
    }

    private void addAttempt(Attempt attempt, long end, State state) {
        long start = Math.min(end, advanceTo(attempt.start()));
        Lane.Bar bar = new Lane.Bar(start, end, state, false, attempt.serial(), attempt.id());
        for (Attempt part : attempt.byHost()) {
            lanes.add(part, bar);
            extraLanes.end(part, bar);
        }
        int cores = attempt.allCores();
        fewestCores = Math.min(fewestCores, cores);
        busy.add(start, end, cores);
        if (state.isFailure()) {
            failing.add(start, end, cores);
        }
    }

    /** Converts a time to the history's clock, and advances the clock to it. */
    private long advanceTo(Instant time) {
        if (periods.isEmpty()) {
            openPeriod(time);
        }
        MasterPeriod period = periods.get(periods.size() - 1);
        long reading = period.offset()
                + Math.max(0, time.toEpochMilli() - period.began().toEpochMilli());
        clock = Math.max(clock, reading);
        return reading;
    }
}
