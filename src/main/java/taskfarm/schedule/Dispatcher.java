package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.os.Signal;
import taskfarm.schedule.Placement.Candidate;
import taskfarm.state.RunState;

/**
 * Starts and stops attempts. Only hosts where something has changed are looked at, so the number of hosts doesn't count;
 * they take one job each in turn, which spreads a short list over all of them.
 */
final class Dispatcher {
    /** Some jobs fit through time alone, such as a probe. */
    private static final long MILLIS_BETWEEN_ROUNDS = 250;

    final BuildChoice builds;
    final HostChoice hosts;
    final TimeLeft timeLeft;
    private final RunState state;
    private final Decisions decisions;
    private final HostPool pool;
    private final Backlog backlog;
    private final Placement placement;
    private final Map<Long, RunningAttempt> running = new HashMap<>();
    private final ArrayDeque<HostState> awake = new ArrayDeque<>();
    private boolean everyHost;
    private long nextRound;
    private int lastServed = -1;

    Dispatcher(RunState state, Decisions decisions, List<Build> recipeBuilds, HostPool pool, Backlog backlog) {
        this.state = state;
        this.decisions = decisions;
        this.pool = pool;
        this.backlog = backlog;
        this.timeLeft = new TimeLeft(state.statistics().times());
        this.builds = new BuildChoice(recipeBuilds, state.statistics());
        this.hosts = new HostChoice(pool, timeLeft, state.statistics().all());
        this.placement = new Placement(backlog, builds, hosts, timeLeft);
    }

    boolean isIdle() {
        return running.isEmpty();
    }

    /** Something has changed that may give work to any host. */
    void wakeAll() {
        everyHost = true;
    }

    /** Starts all that fits. Where nothing runs after it, nothing fits any host. */
    void dispatch(Instant now) {
        long millis = now.toEpochMilli();
        if (millis >= nextRound || millis < nextRound - MILLIS_BETWEEN_ROUNDS) {
            nextRound = millis + MILLIS_BETWEEN_ROUNDS;
            everyHost = true;
        }
        serve(now, millis);
        if (isIdle() && !backlog.isEmpty()) {
            everyHost = true;
            serve(now, millis);
        }
        if (isIdle() && !backlog.isEmpty() && timeLeft.overrideEstimates(pool, backlog, millis)) {
            everyHost = true;
            serve(now, millis);
        }
    }

    /** Takes back the attempt's share; null where no such attempt is running. */
    @Nullable
    RunningAttempt finish(long attemptId) {
        RunningAttempt ended = running.remove(attemptId);
        if (ended != null) {
            ended.host.release(ended);
            builds.count(ended.candidate.demand(), -1);
            everyHost |= ended.candidate.demand().build.max() > 0;
            wake(ended.host);
        }
        return ended;
    }

    /** Tells each attempt once, with its checkpoint signal where it has one. */
    void stop(HostState host) {
        for (RunningAttempt attempt : host.running()) {
            if (!attempt.isStopping()) {
                state.stop(attempt.record());
                int checkpoint = attempt.record().job().needs().checkpoint();
                decisions.stop(attempt.attempt, checkpoint == 0 ? Signal.TERM : checkpoint);
            }
        }
    }

    void kill(HostState host) {
        for (RunningAttempt attempt : host.running()) {
            if (!attempt.isStopping()) {
                state.stop(attempt.record());
            }
            decisions.stop(attempt.attempt, Signal.KILL);
        }
    }

    private void serve(Instant now, long millis) {
        while (!backlog.isEmpty() && (everyHost || !awake.isEmpty())) {
            if (everyHost) {
                wakeInTurn();
                continue;
            }
            HostState host = awake.remove();
            host.awake = false;
            Candidate candidate = takesJobs(host, millis) ? placement.next(host, millis) : null;
            if (candidate != null) {
                start(host, candidate, now);
                wake(host);
            }
        }
    }

    private static boolean takesJobs(HostState host, long now) {
        return host.open
                && now >= host.pausedUntil
                && host.record.counts().running() < host.record.health().share();
    }

    private void start(HostState host, Candidate candidate, Instant now) {
        backlog.remove(candidate.queue(), candidate.waiting());
        everyHost |= candidate.waiting().reservations > 0;
        RunningAttempt started = host.take(candidate, state.lastAttemptId() + 1, now);
        started.probe = hosts.sendsProbe(host, candidate, now.toEpochMilli());
        running.put(started.attempt.id(), started);
        builds.count(candidate.demand(), 1);
        timeLeft.started();
        lastServed = host.index;
        decisions.record(new Event.Started(started.attempt));
    }

    private void wakeInTurn() {
        everyHost = false;
        List<HostState> open = pool.open();
        int served = 0;
        while (served < open.size() && open.get(served).index <= lastServed) {
            served++;
        }
        for (int i = 0; i < open.size(); i++) {
            wake(open.get((served + i) % open.size()));
        }
    }

    private void wake(HostState host) {
        if (!host.awake && host.open && host.free().workers() > 0) {
            host.awake = true;
            awake.add(host);
        }
    }
}
