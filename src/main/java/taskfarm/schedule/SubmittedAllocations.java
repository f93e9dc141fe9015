package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import taskfarm.job.Event;
import taskfarm.schedule.Walltime.Deadline;
import taskfarm.schedule.WalltimeFilter.TimeWindow;
import taskfarm.state.RunState;

/**
 * The rules of {@code --allocations}: when a running allocation is dismissed, what the queued ones are needed for, and how
 * long a job that fits no host waits for another allocation.
 */
final class SubmittedAllocations {
    private static final long IDLE_MILLIS = 60_000;
    private static final long MILLIS_BETWEEN_LOOKS = 500;

    private final RunState state;
    private final Policy policy;
    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final RecentResults recent;
    private final Decisions decisions;
    private final Map<Integer, Long> idleSince = new HashMap<>();
    private long nextLook;
    private long lastWork;

    /** Whether none of the submission's batch jobs is still to start. */
    boolean noneIsQueued;

    SubmittedAllocations(
            RunState state,
            Policy policy,
            HostPool pool,
            Backlog backlog,
            Admission admission,
            Dispatcher dispatcher,
            RecentResults recent,
            Decisions decisions) {
        this.state = state;
        this.policy = policy;
        this.pool = pool;
        this.backlog = backlog;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.recent = recent;
        this.decisions = decisions;
    }

    /** Returns whether hosts have left, or jobs were refused. */
    boolean update(Instant now) {
        long millis = now.toEpochMilli();
        lastWork = lastWork == 0 || !dispatcher.isIdle() || admission.parked().isEmpty() ? millis : lastWork;
        // Without an open host the run is about to end, and its allocations must have left by then.
        if (millis < nextLook && !(pool.open().isEmpty() && dispatcher.isIdle())) {
            return false;
        }
        nextLook = millis + MILLIS_BETWEEN_LOOKS;
        boolean changed = stopLentHostsAfterTheLast(millis);
        Map<Integer, List<HostState>> byPosition = new TreeMap<>();
        for (HostState host : pool.up()) {
            // A host that was lent stands alone.
            byPosition
                    .computeIfAbsent(host.position > 0 ? host.position : -host.id, first -> new ArrayList<>())
                    .add(host);
        }
        idleSince.keySet().retainAll(byPosition.keySet());
        for (Map.Entry<Integer, List<HostState>> allocation : byPosition.entrySet()) {
            changed |= dismissIfDone(allocation.getKey(), allocation.getValue(), now);
        }
        return (millis - lastWork >= IDLE_MILLIS && admission.refuseParked()) || changed;
    }

    /** Whether the run stays up, with nothing to do, because another allocation may have a host that a job needs. */
    boolean awaitsOtherHosts(long now) {
        return !admission.parked().isEmpty()
                && !pool.open().isEmpty()
                && now - lastWork <= IDLE_MILLIS + 2 * MILLIS_BETWEEN_LOOKS;
    }

    AllocationNeed need() {
        List<HostState> known = pool.ever();
        long longest =
                known.stream().mapToLong(host -> host.deadline.span()).max().orElse(Long.MAX_VALUE);
        TimeWindow whole =
                new TimeWindow((long) (longest / state.statistics().times().ratio()), true, true);
        // A further allocation may have other hosts. A pool refuses no job, so it would try one after another for ever.
        boolean hopes = dispatcher.isIdle() && !policy.stay();
        for (List<JobQueue> queues : List.of(backlog.queues(), admission.parked())) {
            for (JobQueue queue : queues) {
                long memory = known.isEmpty() || hopes ? Long.MAX_VALUE : queue.maxMemory(known);
                if (!dispatcher.limits.isReached(queue) && queue.first(memory, whole) != null) {
                    return AllocationNeed.NOW;
                }
            }
        }
        boolean mayComeBack =
                pool.up().stream().flatMap(host -> host.running().stream()).anyMatch(this::mayNeedAnother);
        return policy.stay() || state.waiting() > 0 || mayComeBack ? AllocationNeed.LATER : AllocationNeed.NEVER;
    }

    /** A lent host can't start a master, so nobody would hear its results. */
    private boolean stopLentHostsAfterTheLast(long now) {
        List<HostState> lent = List.copyOf(pool.open());
        if (!noneIsQueued
                || lent.isEmpty()
                || !admission.haveAllHostsReported()
                || lent.stream().anyMatch(host -> host.position > 0)) {
            return false;
        }
        boolean ranOut = pool.ever().stream().anyMatch(host -> host.position == policy.allocation() && host.ranOut);
        for (HostState host : lent) {
            if (ranOut) {
                host.deadline = host.deadline.movedTo(Instant.ofEpochMilli(now), Duration.ZERO);
            }
            pool.close(host, now);
            dispatcher.stop(host);
        }
        return true;
    }

    /** A job that began with its allocation, and can't save its state, would fare no better in the next. */
    private boolean mayNeedAnother(RunningAttempt attempt) {
        Deadline deadline = attempt.host.deadline;
        boolean endsInTime = !deadline.isKnown()
                || (attempt.candidate.waiting().time > 0
                        && attempt.expectedEnd(2 * state.statistics().times().ratio()) < deadline.stopAt);
        boolean beganLate = deadline.stopAt - attempt.attempt.start().toEpochMilli() < deadline.span() / 10 * 9;
        return attempt.host.isAway
                || attempt.isStopping()
                || (!endsInTime && (beganLate || attempt.record().job().needs().checkpoint() != 0));
    }

    private boolean dismissIfDone(int position, List<HostState> hosts, Instant now) {
        long millis = now.toEpochMilli();
        boolean idle = hosts.stream().allMatch(host -> host.isIdle() && !host.isAway);
        for (HostState host : hosts) {
            if (host.takeWasBusy() || !idle) {
                idleSince.put(position, millis);
            }
        }
        boolean ended = hosts.stream().noneMatch(host -> host.open);
        boolean unneeded = millis - idleSince.computeIfAbsent(position, first -> millis) >= IDLE_MILLIS;
        if (!idle || !(ended || (unneeded && position > 0 && position != policy.allocation()))) {
            return false;
        }
        // Only its agents can say that a batch system's signal explains their last results.
        if (hosts.stream().anyMatch(host -> !recent.withdrawable(host, millis).isEmpty())) {
            return false;
        }
        for (HostState host : hosts) {
            pool.close(host, millis);
            pool.remove(host);
            decisions.record(new Event.Left(now, host.id, ended ? Event.Left.ENDED : Event.Left.IDLE));
        }
        decisions.dismiss(hosts.stream().map(host -> host.id).toList());
        return true;
    }
}
