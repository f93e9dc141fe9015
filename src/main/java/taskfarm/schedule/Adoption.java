package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.JobTree.WaitingJob;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;

/**
 * Rebuilds the planner of a master that has taken over, from what the journal says: its hosts, the attempts that run on
 * them, and the failures and doubts that the last master held in memory. Every host starts as away, so nothing is sent
 * until its agent is back.
 */
final class Adoption {
    private final RunState state;
    private final Policy policy;
    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final AttemptResults results;
    private final Decisions decisions;
    private final TreeMap<Integer, HostState> byFirstWorker = new TreeMap<>();

    Adoption(
            RunState state,
            Policy policy,
            HostPool pool,
            Backlog backlog,
            Admission admission,
            Dispatcher dispatcher,
            AttemptResults results,
            Decisions decisions) {
        this.state = state;
        this.policy = policy;
        this.pool = pool;
        this.backlog = backlog;
        this.admission = admission;
        this.dispatcher = dispatcher;
        this.results = results;
        this.decisions = decisions;
    }

    /** Returns the hosts that have left, but still have their part in an MPI job. The caller loses them again. */
    List<HostState> hostsAndAttempts(Instant now) {
        for (Event.Joined joined : state.roster().hosts()) {
            HostState host = pool.join(
                    joined,
                    Membership.of(joined),
                    state.statistics().host(joined.host().name()),
                    policy);
            host.isAway = true;
            byFirstWorker.put(joined.firstWorker(), host);
        }
        for (Attempt attempt : List.copyOf(state.running())) {
            JobRecord record = state.find(attempt.serial());
            if (record != null && record.lastAttemptId() == attempt.id() && !adopt(record, attempt)) {
                Outcome unknown = Outcome.of(Cause.STOPPED, "the journal has lost the record of its host");
                decisions.record(new Event.Ended(now, attempt, unknown, Event.Verdict.EXCUSED));
            }
        }
        List<HostState> left = new ArrayList<>();
        for (HostState host : byFirstWorker.values()) {
            if (state.roster().isUp(host.id)) {
                dispatcher.walltimeFilter.started();
            } else if (host.isIdle()) {
                pool.close(host, now.toEpochMilli());
                pool.remove(host);
            } else {
                left.add(host);
            }
        }
        return left;
    }

    /**
     * Counts the failures again, and fences the jobs that a lost host may still be running. The journal doesn't say when
     * their fences end, so each gets a whole one.
     *
     * @param lastSeen the time of the last master's last record
     * @param fence zero where that master has ended in order
     */
    void outcomes(Instant lastSeen, Duration fence, Instant now) {
        Set<JobRecord> doubted = putInDoubt(lastSeen);
        List<JobRecord> failed = new ArrayList<>();
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            Outcome outcome = record == null || record.attempts() == 0 ? null : record.outcome();
            if (record == null || outcome == null) {
                continue;
            } else if (outcome.wall() == null) {
                admission.fence(serial, now.plus(fence).toEpochMilli());
            }
            if (record.listed() && record.state().isFailure() && state.isSelected(record)) {
                failed.add(record);
            }
            if (record.stage() instanceof Stage.Ended && !doubted.contains(record)) {
                state.settle(record);
            }
        }
        failed.sort(Comparator.comparingLong(JobRecord::lastAttemptId));
        long settled = now.toEpochMilli() + Stage.Ended.LONGEST_MILLIS;
        failed.forEach(record -> results.failures.add(record.job(), Objects.requireNonNull(record.outcome()), settled));
    }

    /** A batch system's signal may explain the last master's latest results, and only their hosts can tell. */
    private Set<JobRecord> putInDoubt(Instant lastSeen) {
        Set<JobRecord> doubted = new HashSet<>();
        for (Event.Ended ended : state.roster().endsJustBefore(lastSeen)) {
            JobRecord record = state.find(ended.attempt().serial());
            for (Attempt part : ended.attempt().byHost()) {
                HostState host = hostOf(part.worker());
                if (record != null
                        && record.lastAttemptId() == part.id()
                        && host != null
                        && state.roster().isUp(host.id)) {
                    host.inDoubt.add(record);
                    doubted.add(record);
                }
            }
        }
        return doubted;
    }

    /** Returns false where the journal lacks one of its hosts. */
    private boolean adopt(JobRecord record, Attempt attempt) {
        List<Attempt.Part> places = attempt.parts().isEmpty()
                ? List.of(new Attempt.Part(attempt.host(), attempt.worker(), 1, attempt.gpus(), attempt.cpus()))
                : attempt.parts();
        if (places.stream().anyMatch(place -> hostOf(place.worker()) == null)) {
            return false;
        }
        JobQueue queue = backlog.queueFor(record, "");
        Demand demand = queue.demands.stream()
                .filter(each -> each.build.name().equals(attempt.build()))
                .findFirst()
                .orElse(queue.demands.get(0));
        long memory = attempt.memory() / places.get(0).ranks();
        Candidate candidate =
                new Candidate(queue, new WaitingJob(record, memory - demand.resources.memory(), 0), demand);
        List<RunningAttempt> parts = new ArrayList<>();
        for (Attempt.Part place : places) {
            Attempt part = new Attempt(
                    attempt.id() + parts.size(),
                    attempt.serial(),
                    attempt.number(),
                    place.worker(),
                    place.host(),
                    attempt.build(),
                    attempt.cores(),
                    parts.isEmpty() ? attempt.memory() : memory * place.ranks(),
                    place.gpus(),
                    place.cpus(),
                    attempt.continues(),
                    attempt.start(),
                    attempt.parts());
            parts.add(Objects.requireNonNull(hostOf(place.worker())).adopt(part, candidate, place.ranks()));
        }
        if (!attempt.parts().isEmpty()) {
            MpiAttempt.adopt(parts, decisions);
        }
        dispatcher.adopt(parts);
        return true;
    }

    private @Nullable HostState hostOf(int worker) {
        Map.Entry<Integer, HostState> host = byFirstWorker.floorEntry(worker);
        return host == null
                        || worker >= host.getKey() + host.getValue().capacity().workers()
                ? null
                : host.getValue();
    }
}
