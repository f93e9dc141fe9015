package taskfarm.schedule;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.os.Signal;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * Starts and stops attempts; {@link JobPlacement} chooses the job for each host.
 *
 * <p>Only hosts that were woken by a change are looked at, so the cost of a decision doesn't grow with the number of
 * hosts. They take one job each, round robin, which spreads a short list over all of them. Under
 * {@code --release-idle} they are filled one after another, so that whole hosts come free early.
 */
final class Dispatcher {
    /** All hosts are woken this often, because time alone can make a job startable, as when a probe falls due. */
    private static final long MILLIS_BETWEEN_ROUNDS = 250;

    final BuildSelector builds;
    final HostRanking hosts;
    final WalltimeFilter walltimeFilter;
    final NameLimits limits;
    final Prefetch prefetch;
    private final RunState state;
    private final Decisions decisions;
    private final HostPool pool;
    private final Backlog backlog;
    private final Admission admission;
    private final JobPlacement placement;
    private final MpiPlacement mpiPlacement;
    private final boolean fillsHostByHost;
    private final int ownAllocation;
    private final Map<Long, RunningAttempt> running = new HashMap<>();
    private final ArrayDeque<HostState> awake = new ArrayDeque<>();
    private boolean wakeAllPending;
    private long lastAttemptId;
    private long nextRound;
    private int lastServed = -1;

    Dispatcher(
            RunState state,
            Decisions decisions,
            List<Build> allBuilds,
            HostPool pool,
            Backlog backlog,
            Admission admission,
            Policy policy) {
        this.admission = admission;
        // The further parts of an MPI job have ids that the journal lacks, and that their workers still remember.
        this.lastAttemptId = state.lastAttemptId() + state.roster().hosts().size();
        this.limits = new NameLimits(policy.limits());
        this.fillsHostByHost = policy.releaseIdle() || policy.masterMoves();
        this.ownAllocation = policy.allocation();
        this.state = state;
        this.decisions = decisions;
        this.pool = pool;
        this.backlog = backlog;
        this.walltimeFilter = new WalltimeFilter(state.statistics().times());
        this.builds = new BuildSelector(allBuilds, state.statistics());
        this.hosts = new HostRanking(pool, walltimeFilter, state.statistics().all());
        this.placement = new JobPlacement(backlog, builds, hosts, walltimeFilter, limits);
        this.mpiPlacement = new MpiPlacement(
                pool, backlog, this, placement, state.statistics().times());
        this.prefetch = new Prefetch(decisions, backlog, admission, pool, placement, limits, () -> ++lastAttemptId);
    }

    boolean isIdle() {
        return running.isEmpty();
    }

    /** Something has changed that may give work to any host. */
    void wakeAll() {
        wakeAllPending = true;
    }

    /** Starts every job that fits. If nothing is running afterwards, no waiting job fits any host. */
    void dispatch(Instant now) {
        long millis = now.toEpochMilli();
        if (millis >= nextRound || millis < nextRound - MILLIS_BETWEEN_ROUNDS) {
            nextRound = millis + MILLIS_BETWEEN_ROUNDS;
            wakeAllPending = true;
        }
        serve(now, millis);
        if (isIdle() && !backlog.isEmpty()) {
            wakeAllPending = true;
            serve(now, millis);
        }
        if (isIdle() && !backlog.isEmpty() && walltimeFilter.overrideEstimates(pool, backlog, millis)) {
            wakeAllPending = true;
            serve(now, millis);
        }
        prefetch.update(now);
    }

    /** Takes up an attempt that an earlier master has started, with its further parts if it is an MPI job. */
    void adopt(List<RunningAttempt> parts) {
        parts.forEach(part -> running.put(part.attempt.id(), part));
        RunningAttempt first = parts.get(0);
        builds.count(first.candidate.demand(), 1);
        limits.count(first.candidate.queue(), 1);
        if (first.isStopping()) {
            first.discardedBecause =
                    first.record().isBeingCancelled() ? RunState.CANCELLED : "stopped, as it has to run again";
            signal(first, stopSignalOf(first));
        }
    }

    /** Frees the attempt's resources on all its hosts. Returns null where no such attempt is running. */
    @Nullable
    RunningAttempt finish(long attemptId) {
        RunningAttempt ended = running.remove(attemptId);
        if (ended != null) {
            takeBack(ended);
            ended.host.release(ended);
            wake(ended.host);
            if (ended.mpi != null) {
                for (RunningAttempt part : ended.mpi.parts.subList(1, ended.mpi.parts.size())) {
                    running.remove(part.attempt.id());
                    part.host.release(part);
                    wake(part.host);
                }
            }
            mpiPlacement.reconsider();
            builds.count(ended.candidate.demand(), -1);
            wakeAllPending |= limits.count(ended.candidate.queue(), -1);
            wakeAllPending |= ended.candidate.demand().build.max() > 0;
        }
        return ended;
    }

    /**
     * Records that the worker of an attempt that has ended has started the next job of its queue, which takes over the
     * resources. The caller has recorded the end.
     */
    RunningAttempt goOn(RunningAttempt ended, Prefetch.Queued next, int wanted, Instant start) {
        running.remove(ended.attempt.id());
        RunningAttempt started =
                ended.host.succeed(ended, next.candidate(), next.attempt().startedAt(start));
        running.put(started.attempt.id(), started);
        prefetch.passOn(ended, started, wanted);
        decisions.record(new Event.Started(started.attempt));
        if (started.record().isBeingCancelled()) {
            started.discardedBecause = RunState.CANCELLED;
        } else if (ended.host.stopSignal != 0) {
            state.stop(started.record());
        }
        if (started.isStopping() && !ended.host.isLost) {
            decisions.stop(started.attempt, ended.host.stopSignal == Signal.KILL ? Signal.KILL : Signal.TERM);
        }
        return started;
    }

    /** Queues again the jobs that waited behind this attempt. */
    void takeBack(RunningAttempt attempt) {
        for (Prefetch.Queued queued : prefetch.takeBack(attempt)) {
            JobRecord job = queued.candidate().waiting().record;
            if (!job.hasResult()) {
                admission.admit(job);
                wakeAllPending = true;
            }
        }
    }

    /** Signals the host's attempts that aren't stopping yet. */
    void stop(HostState host) {
        host.stopSignal = host.stopSignal == 0 ? Signal.TERM : host.stopSignal;
        prefetch.recall(host);
        host.running().forEach(this::stop);
    }

    /** Sends the job's checkpoint signal, or else TERM, unless it is stopping already. */
    void stop(RunningAttempt attempt) {
        if (!attempt.isStopping()) {
            state.stop(attempt.record());
            signal(attempt, stopSignalOf(attempt));
        }
    }

    private static int stopSignalOf(RunningAttempt attempt) {
        int checkpoint = attempt.record().job().needs().checkpoint();
        return checkpoint == 0 ? Signal.TERM : checkpoint;
    }

    /** Stops the job's attempt, whose result will not count. */
    void discard(JobRecord job, String reason) {
        RunningAttempt attempt = Objects.requireNonNull(find(job.lastAttemptId()));
        attempt.discardedBecause = job.isBeingCancelled() ? attempt.discardedBecause : reason;
        stop(attempt);
    }

    /** Null where no such attempt is running. */
    @Nullable
    RunningAttempt find(long attemptId) {
        return running.get(attemptId);
    }

    void kill(HostState host) {
        host.stopSignal = Signal.KILL;
        prefetch.recall(host);
        for (RunningAttempt attempt : host.running()) {
            if (!attempt.isStopping()) {
                state.stop(attempt.record());
            }
            signal(attempt, Signal.KILL);
        }
    }

    private void serve(Instant now, long millis) {
        while (!backlog.isEmpty() && (wakeAllPending || !awake.isEmpty())) {
            if (wakeAllPending) {
                wakeRoundRobin();
                mpiPlacement.reconsider();
                continue;
            }
            RankLayout layout = mpiPlacement.next(millis);
            if (layout != null) {
                start(layout, now);
                continue;
            }
            HostState host = fillsHostByHost ? takeFullest() : awake.remove();
            host.awake = false;
            Candidate candidate = host.takesJobs(millis) ? placement.next(host, millis) : null;
            if (candidate != null) {
                start(host, candidate, now);
                wake(host);
            }
        }
    }

    private void start(HostState host, Candidate candidate, Instant now) {
        RunningAttempt started = take(host, candidate, 1, now);
        if (host.group.reservation != null) {
            mpiPlacement.reconsider();
        }
        announce(started, now);
        prefetch.open(started, host.wanted(started.slot));
    }

    private void start(RankLayout layout, Instant now) {
        List<RunningAttempt> parts = new ArrayList<>();
        layout.ranksByHost().forEach((host, ranks) -> parts.add(take(host, layout.candidate(), ranks, now)));
        announce(MpiAttempt.start(layout, parts, decisions).first(), now);
        parts.stream().skip(1).forEach(part -> decisions.start(part.record().job(), part.attempt));
        wakeAllPending = true;
    }

    private RunningAttempt take(HostState host, Candidate candidate, int ranks, Instant now) {
        boolean packsGpus = candidate.demand().resources.gpuShare() > 0 && backlog.wantsWholeGpuOf(host);
        RunningAttempt taken = host.take(candidate, ranks, packsGpus, ++lastAttemptId, now);
        running.put(taken.attempt.id(), taken);
        if (host.group.reservation != null) {
            host.group.reservation.started(taken, now.toEpochMilli());
        }
        return taken;
    }

    private void announce(RunningAttempt started, Instant now) {
        Candidate candidate = started.candidate;
        backlog.remove(candidate.queue(), candidate.waiting());
        wakeAllPending |= candidate.waiting().reservations > 0;
        started.probe = hosts.startProbeIfSuspect(started.host, candidate, now.toEpochMilli());
        builds.count(candidate.demand(), 1);
        limits.count(candidate.queue(), 1);
        walltimeFilter.started();
        lastServed = started.host.index;
        decisions.record(new Event.Started(started.attempt));
        decisions.start(started.record().job(), started.attempt);
    }

    private void signal(RunningAttempt attempt, int signal) {
        if (attempt.mpi == null) {
            decisions.stop(attempt.attempt, signal);
        } else {
            attempt.mpi.signal(signal);
        }
    }

    /** A host that can't be given back comes first, as it is paid for in any case. */
    private HostState takeFullest() {
        HostState fullest = Collections.min(
                awake,
                Comparator.comparing((HostState host) ->
                                host.canBeReleased || (host.position > 0 && host.position != ownAllocation))
                        .thenComparingInt(host -> host.free().workers())
                        .thenComparingInt(host -> host.index));
        awake.remove(fullest);
        return fullest;
    }

    private void wakeRoundRobin() {
        wakeAllPending = false;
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
