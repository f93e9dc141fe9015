package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.Ranges;
import taskfarm.job.State;
import taskfarm.state.DependencyGraph;
import taskfarm.state.GraphMistake;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.Stage;

/**
 * Decides what runs where, and when the run is over. The master tells it what has happened, then calls {@link #step}
 * and asks for the {@link #result}. Everything that it decides goes through {@link Decisions}.
 */
public final class Planner {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final HostPool pool = new HostPool();
    private final Backlog backlog;
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final AttemptResults results;
    private final LostHosts lostHosts;
    private final Walltime walltime;
    private final WaitReasons waits;
    private final RunEndPolicy endPolicy;
    private final JobControl control;
    private final ThreadWarning threadWarning;
    private final Prerequisites prerequisites;
    private final IdleHosts idleHosts;
    private final SubmittedAllocations allocations;
    private int haltSignal;

    /** Under {@code --allocations}, the signal that has ended only the master's own allocation. */
    private int ownSignal;

    private long ownSignalAt;

    private boolean haltedAtEnd;
    private boolean toldOfSteps;
    /** Whether the last dispatch left nothing running, and nothing that could start a job has happened since. */
    private boolean dispatched;

    /**
     * Takes every selected job that has neither succeeded nor been cancelled. Those that had ended get their retries afresh.
     * A master that takes a run over calls {@link #adopt} next, which takes the jobs as they are.
     *
     * @param state with this master's {@link Event.Began} and its list applied
     * @param graph of that list, without a cycle, and measured
     */
    public Planner(RunState state, DependencyGraph graph, Policy policy, Decisions sink) {
        this.state = state;
        this.policy = policy;
        this.decisions = new Overheard(sink);
        state.expectNoGaps();
        List<Build> builds = Objects.requireNonNull(state.began()).template().builds();
        backlog = new Backlog(builds, policy, graph);
        admission = new Admission(state, policy, decisions, pool, backlog, graph);
        dispatcher = new Dispatcher(state, decisions, builds, pool, backlog, admission, policy);
        results = new AttemptResults(state, policy, decisions, admission, dispatcher);
        lostHosts = new LostHosts(pool, dispatcher, results, admission, decisions);
        control = new JobControl(decisions, admission, dispatcher, results.failures);
        prerequisites = new Prerequisites(state, graph, decisions, admission, dispatcher, results.failures);
        threadWarning = new ThreadWarning(decisions);
        walltime = new Walltime(pool, dispatcher);
        waits = new WaitReasons(pool, backlog, admission, dispatcher);
        endPolicy = new RunEndPolicy(state, policy, pool, backlog, admission);
        idleHosts = new IdleHosts(policy, pool, backlog, admission, results, decisions);
        allocations = new SubmittedAllocations(
                state, policy, pool, backlog, admission, dispatcher, results.recent, decisions);
        if (state.roster().bookmark() == null) {
            reopenUnfinished();
        }
    }

    /**
     * Goes on where the last master of {@code --allocations} has stopped.
     *
     * @param lastSeen the time of that master's last record
     * @param fence for how long a host that it has lost may still be running jobs; zero where it has ended in order
     */
    public void adopt(Instant lastSeen, Duration fence, Instant now) {
        Adoption adoption = new Adoption(state, policy, pool, backlog, admission, dispatcher, results, decisions);
        List<HostState> left = adoption.hostsAndAttempts(now);
        adoption.outcomes(lastSeen, fence, now);
        if (admission.hasFences()) {
            lostHosts.fenceUntil(now.plus(fence).toEpochMilli());
        }
        List<JobRecord> waiting = state.unfinished();
        waiting.removeIf(record -> !(record.stage() instanceof Stage.Ready) || !state.isSelected(record));
        enqueue(waiting, now);
        left.forEach(host -> lost(host.id, "an earlier master has lost it", fence, now));
        walltime.reconsider();
        walltime.update(now.toEpochMilli());
    }

    /** Under {@code --allocations}, the job file has been read this far. */
    public void bookmark(Event.Bookmarked position) {
        decisions.record(position);
    }

    /** The link to the host's agent is gone, but its jobs run on. It is lost unless it comes back in time. */
    public void away(int hostId) {
        HostState host = pool.find(hostId);
        if (host != null) {
            host.isAway = true;
        }
    }

    /** Whether the host is still the run's, and these attempts, which its agent says are running, are all known there. */
    public boolean mayComeBack(int hostId, List<Long> running) {
        HostState host = pool.find(hostId);
        return host != null
                && running.stream().map(dispatcher::find).allMatch(attempt -> attempt != null && attempt.host == host);
    }

    /** Sends the host's orders again, since any may have been lost. A worker that is done with one repeats its READY. */
    public void back(int hostId, Instant now) {
        HostState host = Objects.requireNonNull(pool.find(hostId));
        host.isAway = false;
        results.recent.addInDoubt(host, now.toEpochMilli());
        for (RunningAttempt running : host.running()) {
            decisions.start(running.record().job(), running.attempt);
            if (running.signal != 0) {
                decisions.stop(running.attempt, running.signal);
            }
        }
        dispatcher.wakeAll();
        dispatched = false;
    }

    /**
     * Whether a master whose allocation is ending should leave the run to another now. It stays while all others are ending
     * too, and for a moment after a signal, as one {@code scancel} may be on its way to all of them.
     */
    public boolean mayHandOver(Instant now) {
        return !pool.open().isEmpty() && now.toEpochMilli() - ownSignalAt > Stage.Ended.LONGEST_MILLIS;
    }

    /** None of the batch jobs of {@code --allocations} is still to start, so the run ends with those that are running. */
    public void expectNoAllocations() {
        allocations.noneIsQueued = true;
    }

    /** What the queued allocations of {@code --allocations} are needed for. */
    public AllocationNeed allocationNeed() {
        return haltSignal != 0 || state.isDrained()
                ? AllocationNeed.NEVER
                : startsJobs() ? allocations.need() : AllocationNeed.LATER;
    }

    /**
     * Adds a host's workers, and returns the number of the first. A repeated {@code hostId} adds workers to that host,
     * whose memory and GPUs count once.
     */
    public int join(int hostId, Host offered, int workers, Membership membership, Instant now) {
        Event.Joined joined = new Event.Joined(
                now,
                hostId,
                offered,
                pool.nextWorker(),
                workers,
                policy.coresPerWorker(),
                membership.fromStart(),
                membership.mark(),
                membership.mark() == 0 ? "" : membership.allocation(),
                membership.position());
        decisions.record(joined);
        walltime.watch(pool.join(joined, membership, state.statistics().host(offered.name()), policy));
        hostsChanged();
        return joined.firstWorker();
    }

    /** From now on a job that no host can ever take is refused, except under {@code --stay}. */
    public void allHostsReported(Instant now) {
        admission.allHostsReported();
        dispatched = false;
    }

    /**
     * Reports the end of an attempt. An unknown id, or that of an attempt that was given up, is ignored.
     *
     * @param wanted how many jobs its worker asks to have ahead
     * @param wentOn how long ago the worker started the next of those; null where it is free
     */
    public void ended(long attemptId, Outcome outcome, int wanted, @Nullable Duration wentOn, Instant now) {
        RunningAttempt running = dispatcher.find(attemptId);
        if (running == null) {
            return;
        } else if (running.mpi != null) {
            running.mpi.reported(running, outcome);
            follow(running.mpi, now);
            return;
        }
        Prefetch.Queued next = wentOn == null ? null : dispatcher.prefetch.takeNext(running);
        if (next == null) {
            running.host.setWanted(running.slot, wanted);
            dispatcher.finish(attemptId);
        }
        results.reported(running, prerequisites.stamped(running.attempt.serial(), outcome), now);
        if (next != null && wentOn != null) {
            dispatcher.goOn(running, next, wanted, startAfter(running.attempt, outcome, wentOn, now));
        }
        prerequisites.settle(now);
        dispatched = false;
    }

    /** The worker that runs this attempt has given back its queue. */
    public void returned(long attemptId) {
        RunningAttempt running = dispatcher.find(attemptId);
        if (running != null) {
            dispatcher.takeBack(running);
        }
    }

    /** Reports a lost host. Its jobs start elsewhere after {@code fence}, by when it has surely stopped them. */
    public void lost(int hostId, String reason, Duration fence, Instant now) {
        HostState host = pool.find(hostId);
        if (host != null && !idleHosts.excuses(host, reason)) {
            List<RunningAttempt> running = host.running();
            lostHosts.lose(host, reason, fence, now);
            for (RunningAttempt attempt : running) {
                if (attempt.mpi != null) {
                    follow(attempt.mpi, now);
                }
            }
            prerequisites.settle(now);
            hostsChanged();
        }
    }

    /** The batch system's answer to {@link Decisions#release}; the refusal is empty where it has taken the hosts back. */
    public void released(String refusal, Instant now) {
        idleHosts.answered(refusal, now).forEach((host, reason) -> lost(host.id, reason, Duration.ZERO, now));
        hostsChanged();
    }

    /** Says whether the batch system will take hosts back only once, and whether that must wait for the last MPI job. */
    public void limitReleases(boolean once, boolean afterMpi) {
        idleHosts.limit(once, afterMpi);
    }

    /** Moves the end of the host's allocation; null removes it. A host whose jobs were told to stop stays closed. */
    public void moveEnd(int hostId, @Nullable Instant end) {
        HostState host = pool.find(hostId);
        if (host != null && host.open) {
            host.deadline = host.deadline.movedTo(end, policy.grace());
            walltime.reconsider();
            dispatcher.wakeAll();
        }
    }

    /** When the end of an allocation next stops jobs, in epoch milliseconds; {@link Long#MAX_VALUE} for never. */
    public long nextDeadline() {
        return walltime.nextDue();
    }

    /** Lines were added to the live run. Returns the mistakes of those that it doesn't take. */
    public List<GraphMistake> add(List<Job> jobs, GraphMistake.Inputs inputs, Instant now) {
        List<Job> fresh =
                jobs.stream().filter(job -> state.find(job.serial()) == null).toList();
        List<GraphMistake> mistakes = prerequisites.add(fresh, inputs);
        Set<Integer> refused =
                mistakes.stream().map(mistake -> mistake.job().serial()).collect(Collectors.toSet());
        for (Job job : fresh) {
            if (!refused.contains(job.serial())) {
                decisions.record(new Event.Listed(job));
                if (state.hasSelection()) {
                    decisions.record(new Event.Selected(Ranges.of(job.serial()), ""));
                }
                admission.admit(Objects.requireNonNull(state.find(job.serial())));
            }
        }
        prerequisites.settle(now);
        if (fresh.stream().anyMatch(backlog::outranksAny)) {
            dispatcher.prefetch.recallAll();
        }
        dispatcher.wakeAll();
        dispatched = false;
        return mistakes;
    }

    /** Cancels those of the jobs that haven't ended. */
    public JobControl.Found cancel(List<JobRecord> jobs, Instant now) {
        dispatched = false;
        JobControl.Found found = control.cancel(jobs, now);
        prerequisites.settle(now);
        return found;
    }

    /** Puts the jobs at the front of the queue. It is only for a run that {@link #startsJobs}. */
    public JobControl.Found retry(List<JobRecord> jobs, boolean redo, Instant now) {
        dispatched = false;
        JobControl.Found found = control.retry(jobs, redo, now);
        prerequisites.settle(now);
        return found;
    }

    /** Starts nothing more, and lets what runs finish. */
    public void drain(Instant now) {
        if (!state.isDrained()) {
            decisions.record(new Event.Drained(now));
        }
    }

    /** The attempt's processes keep far more threads busy than it has cores. */
    public void threadsSeen(long attemptId, int threads, int processes, Instant now) {
        RunningAttempt running = dispatcher.find(attemptId);
        if (running != null) {
            threadWarning.seen(running, threads, processes, now);
        }
    }

    /** An {@code srun} of the attempt has waited for a step for some time. */
    public void stepWaits(long attemptId, Instant now) {
        RunningAttempt running = dispatcher.find(attemptId);
        if (running != null && !toldOfSteps) {
            toldOfSteps = true;
            decisions.record(
                    new Event.Noted(
                            now,
                            "the srun of the job on line "
                                    + running.record().job().line()
                                    + " waits for a step, as the steps of other jobs hold the CPUs; give such jobs ranks=N, and call srun without -n"));
        }
    }

    /** Whether the run has ended at its first failure, with other jobs left. */
    public boolean wasCutShortByFailure() {
        return results.failures.hasStoppedRun() && state.waiting() > 0;
    }

    /** False once a signal, a drain or the failure policy bars any further start. */
    public boolean startsJobs() {
        return haltSignal == 0 && !state.isDrained() && !results.failures.blocksStarts();
    }

    /**
     * Starts nothing more and stops what runs; a second call kills it. Under {@code --allocations} nobody presses Ctrl-C
     * twice, and a batch system's signal ends only the master's own allocation.
     */
    public void halt(int signal, boolean fromBatchSystem, Instant now) {
        if (fromBatchSystem && policy.masterMoves()) {
            if (ownSignal == 0) {
                ownSignal = signal;
                ownSignalAt = now.toEpochMilli();
            }
            pool.up().stream()
                    .filter(host -> host.position == policy.allocation())
                    .forEach(host -> hostHalted(host.id, now));
            return;
        } else if (haltSignal != 0 && policy.masterMoves()) {
            return;
        }
        boolean again = haltSignal != 0;
        haltSignal = again ? haltSignal : signal;
        if (fromBatchSystem) {
            haltedAtEnd |= !again && pool.isEndNear(now.toEpochMilli());
            results.revoke(null, now.toEpochMilli());
            prerequisites.settle(now);
        }
        for (HostState host : pool.up()) {
            host.resultsUntrusted |= fromBatchSystem;
            if (again) {
                dispatcher.kill(host);
            } else {
                dispatcher.stop(host);
            }
        }
    }

    /** The host's agent got a batch system's TERM: its latest results are withdrawn, and it gets no more jobs. */
    public void hostHalted(int hostId, Instant now) {
        HostState host = pool.find(hostId);
        if (host == null || idleHosts.excuses(host, "its agent was told to end")) {
            return;
        }
        long millis = now.toEpochMilli();
        host.resultsUntrusted = true;
        host.trustedUntil = 0;
        pool.close(host, millis);
        results.recent.addInDoubt(host, millis);
        results.revoke(host, millis);
        prerequisites.settle(now);
        results.recent.expectSignal(millis);
        dispatcher.stop(host);
        hostsChanged();
    }

    /**
     * To be called after each batch of inputs, and at least every 250 ms.
     *
     * @param mayStart false to enforce deadlines, but start no job for now
     */
    public void step(Instant now, boolean mayStart) {
        long millis = now.toEpochMilli();
        results.recent.advanceClock(millis);
        if (walltime.update(millis)) {
            hostsChanged();
        }
        if (results.failures.update(millis)) {
            for (HostState host : pool.up()) {
                dispatcher.stop(host);
            }
        }
        if (policy.masterMoves() && allocations.update(now)) {
            prerequisites.settle(now);
            hostsChanged();
        }
        if (!startsJobs() || !mayStart) {
            dispatcher.prefetch.recallAll();
            releaseIdleHosts(millis);
            return;
        }
        if (admission.update(millis)) {
            dispatcher.wakeAll();
        }
        prerequisites.settle(now);
        dispatcher.dispatch(now);
        waits.update(decisions, millis);
        dispatched = dispatcher.isIdle() && !pool.isAnyPaused(millis);
        releaseIdleHosts(millis);
    }

    /** How much longer a lost host may still be running jobs. */
    public Duration fenceLeft(Instant now) {
        return lostHosts.fenceLeft(now);
    }

    /** The run's result, or null while any job is running or may still start. */
    public @Nullable RunResult result(Instant now) {
        long millis = now.toEpochMilli();
        if (!dispatcher.isIdle() || !fenceLeft(now).isZero()) {
            return null;
        } else if (haltSignal != 0) {
            return endPolicy.ofSignal(haltSignal, haltedAtEnd);
        } else if (policy.masterMoves()
                && pool.open().isEmpty()
                && !results.recent.withdrawable(null, millis).isEmpty()) {
            return null;
        } else if (ownSignal != 0 && pool.open().isEmpty() && (state.waiting() > 0 || policy.stay())) {
            return endPolicy.ofSignal(ownSignal, pool.ranOut());
        } else if (results.recent.delaysRunEnd(millis)) {
            return null;
        } else if (results.failures.blocksStarts()) {
            results.failures.update(millis);
            return results.failures.result(state.waiting() > 0);
        }
        return endPolicy.withoutSignal(dispatched && !(policy.masterMoves() && allocations.awaitsOtherHosts(millis)));
    }

    /** Stops an MPI job that has lost ranks, and records its end once all its hosts are clear of it. */
    private void follow(MpiAttempt job, Instant now) {
        RunningAttempt first = job.first();
        if (job.isBroken()) {
            dispatcher.stop(first);
        }
        if (job.isOver()) {
            dispatcher.finish(first.attempt.id());
            Outcome loss = job.loss();
            if (loss == null) {
                results.reported(first, prerequisites.stamped(first.attempt.serial(), job.outcome()), now);
            } else {
                lostHosts.giveUp(first, loss, job.fencedUntil(), now);
            }
            prerequisites.settle(now);
            dispatched = false;
        }
    }

    /** A run with nothing running is about to end, or waits for something that a host may be needed for. */
    private void releaseIdleHosts(long now) {
        if (haltSignal == 0 && !dispatcher.isIdle() && idleHosts.release(startsJobs(), now)) {
            hostsChanged();
        }
    }

    private void reopenUnfinished() {
        List<JobRecord> records = state.unfinished();
        records.removeIf(record -> record.state() == State.CANCELLED || !state.isSelected(record));
        for (JobRecord record : records) {
            if (record.state() != State.PENDING) {
                decisions.record(new Event.Reopened(record.job().serial()));
            }
        }
        enqueue(records, Objects.requireNonNull(state.began()).time());
    }

    private void enqueue(List<JobRecord> records, Instant now) {
        long millis = now.toEpochMilli();
        prerequisites.takeStock();
        List<JobRecord> timed = new ArrayList<>();
        for (JobRecord record : records) {
            if (record.job().needs().time() == null) {
                admission.readmit(record, millis);
            } else {
                timed.add(record);
            }
        }
        for (JobRecord record : Backlog.longestFirst(timed)) {
            admission.readmit(record, millis);
        }
        prerequisites.settle(now);
    }

    /** Messages are under way for varying times, which must not make a worker's attempts seem to overlap. */
    private static Instant startAfter(Attempt before, Outcome outcome, Duration ago, Instant now) {
        Instant ended = before.start().plus(Objects.requireNonNullElse(outcome.wall(), Duration.ZERO));
        Instant reported = now.minus(ago);
        return reported.isAfter(ended) ? reported : ended.isBefore(now) ? ended : now;
    }

    private void hostsChanged() {
        admission.hostsChanged();
        dispatched = false;
    }

    /** Passes the decisions on, and lets {@link Prerequisites} hear of each. A signal for a host that is away waits. */
    private final class Overheard implements Decisions {
        private final Decisions sink;

        Overheard(Decisions sink) {
            this.sink = sink;
        }

        @Override
        public void record(Event event) {
            sink.record(event);
            prerequisites.hear(event);
        }

        @Override
        public void start(Job job, Attempt attempt) {
            sink.start(job, attempt);
        }

        @Override
        public void handAhead(Job job, Attempt attempt, long after, long running) {
            sink.handAhead(job, attempt, after, running);
        }

        @Override
        public void recall(int worker) {
            sink.recall(worker);
        }

        @Override
        public void stop(Attempt attempt, int signal) {
            RunningAttempt running = Objects.requireNonNull(dispatcher.find(attempt.id()));
            running.signal = signal;
            if (!running.host.isAway) {
                sink.stop(attempt, signal);
            }
        }

        @Override
        public void release(List<Integer> hostIds) {
            sink.release(hostIds);
        }

        @Override
        public void dismiss(List<Integer> hostIds) {
            sink.dismiss(hostIds);
        }
    }
}
