package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.job.Signal;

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
    private final Fleet fleet;
    private final Backlog backlog;
    private final Placement placement;
    private final Map<Long, Running> running = new HashMap<>();
    private final ArrayDeque<Member> awake = new ArrayDeque<>();
    private boolean everyHost;
    private long nextRound;
    private int lastServed = -1;

    Dispatcher(RunState state, Decisions decisions, List<Build> recipeBuilds, Fleet fleet, Backlog backlog) {
        this.state = state;
        this.decisions = decisions;
        this.fleet = fleet;
        this.backlog = backlog;
        this.timeLeft = new TimeLeft(state.experience().times);
        this.builds = new BuildChoice(recipeBuilds, state.experience());
        this.hosts = new HostChoice(fleet, timeLeft, state.experience().all);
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
        if (isIdle() && !backlog.isEmpty() && timeLeft.defy(fleet, backlog, millis)) {
            everyHost = true;
            serve(now, millis);
        }
    }

    /** Takes back the attempt's share; null where no such attempt is running. */
    @Nullable
    Running finish(long attemptId) {
        Running ended = running.remove(attemptId);
        if (ended != null) {
            ended.member.release(ended);
            builds.count(ended.choice.demand(), -1);
            everyHost |= ended.choice.demand().build.max() > 0;
            wake(ended.member);
        }
        return ended;
    }

    /** Tells each attempt once, with its checkpoint signal where it has one. */
    void stop(Member member) {
        for (Running attempt : member.running()) {
            if (!attempt.stopping) {
                attempt.stopping = true;
                int checkpoint = attempt.record().job.needs().checkpoint();
                decisions.stop(attempt.attempt, checkpoint == 0 ? Signal.TERM : checkpoint);
            }
        }
    }

    void kill(Member member) {
        for (Running attempt : member.running()) {
            attempt.stopping = true;
            decisions.stop(attempt.attempt, Signal.KILL);
        }
    }

    private void serve(Instant now, long millis) {
        while (!backlog.isEmpty() && (everyHost || !awake.isEmpty())) {
            if (everyHost) {
                wakeInTurn();
                continue;
            }
            Member member = awake.remove();
            member.awake = false;
            Choice choice = takesJobs(member, millis) ? placement.next(member, millis) : null;
            if (choice != null) {
                start(member, choice, now);
                wake(member);
            }
        }
    }

    private static boolean takesJobs(Member member, long now) {
        return member.open && now >= member.pausedUntil && member.record.counts.running < member.record.health.share();
    }

    private void start(Member member, Choice choice, Instant now) {
        backlog.remove(choice.lane(), choice.waiting());
        everyHost |= choice.waiting().reservations > 0;
        Running started = member.take(choice, state.lastAttemptId() + 1, now);
        started.probe = hosts.sendsProbe(member, choice, now.toEpochMilli());
        running.put(started.attempt.id(), started);
        builds.count(choice.demand(), 1);
        timeLeft.started();
        lastServed = member.index;
        decisions.record(new Event.Started(started.attempt));
    }

    private void wakeInTurn() {
        everyHost = false;
        List<Member> open = fleet.open();
        int served = 0;
        while (served < open.size() && open.get(served).index <= lastServed) {
            served++;
        }
        for (int i = 0; i < open.size(); i++) {
            wake(open.get((served + i) % open.size()));
        }
    }

    private void wake(Member member) {
        if (!member.awake && member.open && member.free().workers() > 0) {
            member.awake = true;
            awake.add(member);
        }
    }
}
