package taskfarm.master;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import taskfarm.agent.Standby;
import taskfarm.batch.Releasable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.journal.Journal;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.protocol.Link;
import taskfarm.protocol.Message;
import taskfarm.schedule.Decisions;
import taskfarm.schedule.Membership;
import taskfarm.schedule.Planner;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RunResult;
import taskfarm.state.DependencyGraph;
import taskfarm.state.RunState;

/**
 * Rank 0. Each step takes the inputs that other threads have posted, lets the planner decide, writes the journal, and only
 * then sends messages. Inputs are the one way in, and events the one way out. Any thread may call the public methods,
 * except {@link #run}.
 */
public final class Master {
    /** The longest time between two steps. The planner takes a gap of half a second for a stall. */
    private static final Duration TICK = Duration.ofMillis(200);

    private static final Duration DISMISSAL_PATIENCE = Duration.ofSeconds(2);
    /** Bounds a step, so that workers aren't kept waiting by a flood of others' results. */
    private static final int MOST_INPUTS = 64;

    /** How a master of {@code --allocations} ends where the run goes on without it. */
    public static final RunResult HANDED_OVER = new RunResult(Standby.HANDED_OVER, false, "another master is to go on");

    private final RunState state;
    private final Policy policy;
    private final Journal journal;
    private final RunObserver observer;
    private final Platform clock;
    private final Message.Welcome welcome;
    private final ExpectedHosts expected;
    private final AgentConnections agents;
    private final LostHostDetector lostHosts;
    private final InputQueue inbox;
    private final Planner planner;
    private final DependencyGraph graph;
    private final HostSetUps setUps;
    private final List<Runnable> whenStored = new ArrayList<>();
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    private @Nullable AllocationEndWatch endWatch;
    private @Nullable Releasable releasable;
    private Consumer<List<String>> beforeRelease = hosts -> {};
    private @Nullable Runnable beforeCheckpointJob;
    private @Nullable Instant runEnd;
    private boolean allReported;
    private int admitted;

    /** Under {@code --allocations}: whether an agent of the master's own allocation has come, and whether that is ending. */
    private boolean ownHostCame;

    private boolean isLeaving;
    private boolean mustHandOver;
    private @Nullable RunResult result;

    /** Whether the result is the planner's and is stored, so that it is the run's and not only this master's. */
    private boolean isDecided;

    /** @param welcome what each agent is told; its host timeout holds for those outside this JVM */
    public Master(
            RunState state,
            DependencyGraph graph,
            Policy policy,
            Journal journal,
            RunObserver observer,
            Platform clock,
            Message.Welcome welcome,
            ExpectedHosts expected) {
        this.state = state;
        this.policy = policy;
        this.journal = journal;
        this.observer = observer;
        this.clock = clock;
        this.agents = new AgentConnections(clock, policy.masterMoves());
        this.inbox = new InputQueue(clock);
        this.lostHosts = new LostHostDetector(agents.attached(), inbox, clock, welcome.hostTimeout());
        this.welcome = welcome;
        this.expected = expected;
        this.runEnd = welcome.end();
        this.graph = graph;
        this.setUps = new HostSetUps(welcome.setUp());
        this.planner = new Planner(state, graph, policy, new DecisionSink());
    }

    /**
     * Goes on with the hosts and the jobs of the last master of {@code --allocations}; call it before {@link #run}.
     *
     * @param lastSeen the time of that master's last record
     * @param endedInOrder whether it has recorded its end, after which none of its jobs can be running
     */
    public void adopt(Instant lastSeen, boolean endedInOrder) {
        Duration timeout = welcome.hostTimeout();
        agents.adopt(state.roster(), timeout, inbox);
        planner.adopt(
                lastSeen,
                endedInOrder ? Duration.ZERO : HeartbeatMonitor.fence(timeout).plus(HeartbeatMonitor.takeover(timeout)),
                clock.instant());
        lostHosts.start();
    }

    /** Returns when no job runs any more. The thread must be one that may use the links. */
    public RunResult run() {
        clock.favourThisThread();
        while (stepOrFail()) {
            inbox.await(TICK);
        }
        over.complete(true);
        RunResult end = Objects.requireNonNull(result);
        if (hasLeftRun()) {
            return end; // Its agents keep their jobs for the next master.
        }
        dismissAgents();
        try {
            if (end.normal() && state.totals().attempts() > 0) {
                noteAbsent(expected.missing(), "the list was done first", clock.instant());
            }
            if (planner.wasCutShortByFailure()) {
                record(new Event.Noted(
                        clock.instant(),
                        "the first failed job ended the run; with --keep-going the others run all the same"));
            }
            record(new Event.Finished(
                    clock.instant(), end.status(), state.count(State.PENDING) + state.count(State.INTERRUPTED) > 0));
            journal.commit();
            journal.sync();
            if (policy.masterMoves()) {
                journal.seal();
            }
            return end;
        } catch (FarmError e) {
            state.abandon();
            return failure(e);
        }
    }

    /** The thread must be one that may use the link. */
    public void attach(Link link, boolean remote) {
        Duration lately = HeartbeatMonitor.takeover(welcome.hostTimeout());
        agents.attach(new AgentConnection(
                link,
                remote ? welcome.hostTimeout() : Duration.ZERO,
                inbox,
                policy.masterMoves() ? () -> journal.wasHeldWithin(lately) : null));
        if (remote) {
            lostHosts.start();
        }
    }

    /** For a master that isn't suspended along with its hosts. The supplier may ask the batch system, and is seldom called. */
    public void excuseSilenceWhile(BooleanSupplier hostsAreSuspended) {
        lostHosts.excuseSilenceWhile(hostsAreSuspended);
    }

    /** For a master of {@code --allocations}. The supplier may ask the batch system, and is seldom called. */
    public void handOverIfCutOff(BooleanSupplier isCutOff) {
        lostHosts.handOverIfCutOff(policy.allocation(), isCutOff);
    }

    /** The positions of the batch jobs that have an agent, whether or not it is linked. Call it within a step. */
    public Set<Integer> allocationsWithAgents() {
        return agents.attached().stream().map(agent -> agent.position).collect(Collectors.toSet());
    }

    /** Keeps asking when the allocation ends; call it before {@link #run}. The answer may take a while, and is null for never. */
    public void followEnd(Supplier<@Nullable Instant> question) {
        endWatch = AllocationEndWatch.of(question, inbox, clock);
    }

    /** Lets {@code --release-idle} give this allocation's hosts back; call it before {@link #run}. */
    public void releaseHostsOf(Releasable allocation, Consumer<List<String>> beforeEach) {
        beforeRelease = beforeEach;
        releasable = allocation;
        planner.limitReleases(allocation.releasesOnlyOnce(), allocation.releaseBreaksMpi());
    }

    /** Call it before {@link #run}. The action runs within a step, so it must return at once. */
    public void beforeFirstCheckpointJob(Runnable action) {
        beforeCheckpointJob = action;
    }

    /** Asks the question of {@link #followEnd} at the next step, as there are signs that the end has moved. */
    public void askForEndNow() {
        if (endWatch != null) {
            endWatch.askNow();
        }
    }

    public void absent(List<String> hosts, String reason) {
        inbox.post(new MasterInput.Absent(hosts, reason));
    }

    /**
     * Has the next step call {@code order}, which may use the planner and read the run's state. The answer comes once
     * the step's events are in the journal, and is empty where the run has ended first.
     */
    public <T> CompletableFuture<Optional<T>> carryOut(BiFunction<Planner, Instant, T> order) {
        CompletableFuture<Optional<T>> answer = new CompletableFuture<>();
        List<T> made = new ArrayList<>();
        inbox.post(new MasterInput.Order(
                now -> made.add(order.apply(planner, now)), () -> answer.complete(Optional.of(made.get(0)))));
        return answer.applyToEither(over.thenApply(ended -> answer.getNow(Optional.empty())), either -> either);
    }

    /** Whether it has ended, and the run goes on without it. */
    boolean hasLeftRun() {
        return policy.masterMoves() && over.isDone() && !isDecided;
    }

    public void halt(int signal, boolean fromBatchSystem) {
        inbox.post(new MasterInput.Halt(signal, fromBatchSystem));
    }

    /**
     * Only a master that has failed can have jobs running by now. It stays until they are dead, even on a host that is cut
     * off, since the next master would start them again at once.
     */
    private void dismissAgents() {
        if (state.count(State.RUNNING) == 0) {
            agents.dismiss(DISMISSAL_PATIENCE, inbox);
        } else {
            Duration patience = welcome.grace().plus(DISMISSAL_PATIENCE);
            boolean anyRemote = agents.attached().stream().anyMatch(AgentConnection::isRemote);
            clock.sleep(agents.dismiss(
                    anyRemote ? patience.plus(HeartbeatMonitor.lease(welcome.hostTimeout())) : patience, inbox));
        }
        clock.sleep(planner.fenceLeft(clock.instant()));
    }

    private boolean stepOrFail() {
        try {
            step();
        } catch (FarmError e) {
            result = failure(e);
        }
        return result == null;
    }

    /** The journal can stall a step, so the time is read only where it is used. */
    private void step() {
        MasterInput input;
        for (int taken = 0; taken < MOST_INPUTS && (input = inbox.poll()) != null; taken++) {
            handle(input, clock.instant());
        }
        Instant now = clock.instant();
        checkExpectedHosts(now);
        if (expected.ranksAreIn()
                && (endWatch == null || endWatch.isTrusted(now.toEpochMilli(), planner.nextDeadline()))) {
            planner.step(now, !observer.isBehind());
            result = planner.result(now);
        }
        journal.commit(); // Results are stored before their workers hear of new jobs.
        if (policy.masterMoves() && (agents.hasUnsent() || !whenStored.isEmpty() || result != null)) {
            journal.seal();
        }
        isDecided = result != null;
        agents.flush();
        for (int i = 0; i < whenStored.size(); i++) {
            whenStored.get(i).run();
        }
        whenStored.clear();
        observer.stepped();
        boolean ownAreGone = isLeaving && agents.linkedIn(policy.allocation()).isEmpty();
        if (result == null && (mustHandOver || (ownAreGone && planner.mayHandOver(now)))) {
            result = HANDED_OVER;
        }
    }

    private void handle(MasterInput input, Instant now) {
        if (input instanceof MasterInput.Heard heard) {
            for (int i = 0; i < heard.messages().size() && !heard.agent().gone; i++) {
                hear(heard.agent(), heard.messages().get(i), now);
            }
        } else if (input instanceof MasterInput.Lost lost) {
            lose(lost.agent(), lost.reason(), lost.fence(), now);
        } else if (input instanceof MasterInput.Disconnected closed) {
            disconnect(closed.agent(), closed.reason(), now);
        } else if (input instanceof MasterInput.HandOver) {
            mustHandOver = true;
        } else if (input instanceof MasterInput.Absent absent) {
            noteAbsent(absent.hosts(), absent.reason(), now);

        } else if (input instanceof MasterInput.Order order) {
            order.action().accept(now);
            whenStored.add(order.stored());
        } else if (input instanceof MasterInput.NewEnd ends) {
            moveEnd(ends.end());
        } else if (input instanceof MasterInput.EndUnanswered) {
            moveEnd(runEnd);
        } else if (input instanceof MasterInput.Halt halt) {
            isLeaving |= halt.fromBatchSystem() && policy.masterMoves();
            planner.halt(halt.signal(), halt.fromBatchSystem(), now);
        }
    }

    private void hear(AgentConnection agent, Message message, Instant now) {
        if (message instanceof Message.Ready ready) {
            planner.ended(
                    ready.attemptId(), ready.outcome(), agent.worksAhead ? ready.wanted() : 0, ready.wentOn(), now);
        } else if (message instanceof Message.Returned returned) {
            planner.returned(returned.attemptId());
        } else if (message instanceof Message.Running running) {
            observer.running(running.attemptId());
        } else if (message instanceof Message.BusyThreads busy) {
            planner.threadsSeen(busy.attemptId(), busy.threads(), busy.processes(), now);
        } else if (message instanceof Message.StepWaits waits) {
            planner.stepWaits(waits.attemptId(), now);
        } else if (message instanceof Message.Hello hello && agent.hostId == 0) {
            greet(agent, hello, now);
        } else if (message instanceof Message.SetUp setUp) {
            setUpEnded(agent, setUp.failure(), now);
        } else if (message instanceof Message.Halted && agent.hostId != 0) {
            planner.hostHalted(agent.hostId, now);
            askForEndNow();
        } else if (message instanceof Message.Bye) {
            lose(agent, "its agent was told to end", Duration.ZERO, now);
        }
    }

    private void greet(AgentConnection agent, Message.Hello hello, Instant now) {
        agent.host = hello.host();
        Message.Identity identity = hello.identity();
        if (identity == null) {
            agent.mark = welcome.mark() + ++admitted;
            // On the master's host a result is stored before the next job starts, which only its own agent can see to.
            agent.worksAhead = !policy.masterMoves()
                    && (!(agent.isRemote() || hello.sharesHost())
                            || !hello.host().name().equals(state.masterHost()));
            admit(agent, hello);
            return;
        }
        agent.mark = identity.mark();
        agent.position = identity.position();
        ownHostCame |= identity.position() == policy.allocation();
        AgentConnection earlier = agents.withMark(identity.mark());
        if (earlier != null && planner.mayComeBack(earlier.hostId, identity.running())) {
            agents.replace(earlier, agent);
            welcome(agent, hello, "");
            planner.back(agent.hostId, now);
        } else if (earlier != null || identity.rejoins()) {
            if (earlier != null) {
                lose(
                        earlier,
                        "it runs jobs that the journal lacks",
                        earlier.fence().plus(earlier.hostTimeout),
                        now);
            }
            agents.send(agent, new Message.Rejected());
        } else {
            admit(agent, hello);
        }
    }

    private void welcome(AgentConnection agent, Message.Hello hello, String setUp) {
        agents.send(
                agent,
                new Message.Welcome(
                        welcome.template(),
                        welcome.grace(),
                        welcome.keepsLogs(),
                        agent.hostTimeout,
                        hello.host().endingBy(runEnd).end(),
                        welcome.successor(),
                        setUp,
                        policy.masterMoves() ? agent.hostId : admitted,
                        welcome.stopsOnFailure(),
                        agent.mark));
    }

    private void admit(AgentConnection agent, Message.Hello hello) {
        agent.hostId = agents.hostIdFor(hello);
        welcome(agent, hello, setUps.lineFor(agent.hostId));
        boolean isLaunched = agent.isRemote() && !hello.sharesHost();
        boolean fromStart = !isLaunched
                || !expected.stopWaitingFor(List.of(hello.host().name())).isEmpty();
        if (!isLaunched) {
            expected.rankAnswered();
        }
        Membership membership = new Membership(
                hello.allocation(),
                fromStart,
                isLaunched
                        && fromStart
                        && releasable != null
                        && releasable.mayRelease(hello.host().name()),
                policy.masterMoves() ? agent.mark : 0,
                agent.position);
        setUps.whenReady(
                agent.hostId,
                () -> agents.setFirstWorker(
                        agent,
                        planner.join(
                                agent.hostId,
                                hello.host().endingBy(runEnd),
                                hello.workers(),
                                membership,
                                clock.instant())));
    }

    private void setUpEnded(AgentConnection agent, String failure, Instant now) {
        if (failure.isEmpty()) {
            setUps.succeeded(agent.hostId);
            return;
        }
        doWithout(agent, "--host-setup failed (" + failure + ")", now);
        if (agent.position > 0
                && agents.linkedIn(agent.position).stream().allMatch(other -> setUps.hasFailed(other.hostId))) {
            dismiss(List.of(agent.hostId));
        }
    }

    private void dismiss(List<Integer> hostIds) {
        for (AgentConnection agent : agents.withTheirAllocations(hostIds)) {
            isLeaving |= agent.position == policy.allocation();
            agents.send(agent, new Message.Dismiss(Signal.TERM));
        }
    }

    /** An agent that outlives its master also keeps its jobs without a link, so only its silence can tell their end. */
    private void disconnect(AgentConnection agent, String reason, Instant now) {
        if (policy.masterMoves() && agents.hasWorkers(agent)) {
            agent.isAway = true;
            planner.away(agent.hostId);
        } else {
            lose(agent, reason, AgentConnection.CLOSED_FENCE, now);
        }
    }

    /** The agent stays connected, with no job, until the run dismisses it with the others. */
    private void doWithout(AgentConnection agent, String reason, Instant now) {
        if (agent.host != null && setUps.giveUp(agent.hostId)) {
            record(new Event.Noted(now, "doing without " + agent.host.name() + ": " + reason));
        }
    }

    private void moveEnd(@Nullable Instant end) {
        Objects.requireNonNull(endWatch).answered();
        if (Objects.equals(end, runEnd)) {
            return;
        }
        runEnd = end;
        for (AgentConnection agent : agents.attached()) {
            if (agent.host != null) {
                Instant hostEnd = agent.host.endingBy(end).end();
                planner.moveEnd(agent.hostId, hostEnd);
                agents.send(agent, new Message.NewEnd(hostEnd));
            }
        }
    }

    private void lose(AgentConnection agent, String reason, Duration fence, Instant now) {
        if (agent.gone) {
            return;
        }
        agents.drop(agent);
        if (agent.hostId != 0) {
            doWithout(agent, "it was lost during --host-setup (" + reason + ")", now);
            planner.lost(agent.hostId, reason, fence, now);

        } else if (!expected.ranksAreIn()) {
            throw new FarmError("a rank was lost before the first job (" + reason + "); start the run again");
        }
    }

    private void checkExpectedHosts(Instant now) {
        if (!allReported && expected.isOverdue(now)) {
            noteAbsent(expected.missing(), "its agent did not report in time", now);
        }
        if (!allReported && expected.isComplete() && !setUps.anyUnderWay() && (ownHostCame || !policy.masterMoves())) {
            allReported = true;
            planner.allHostsReported(now);
        }
    }

    private void noteAbsent(List<String> hosts, String reason, Instant now) {
        List<String> absent = expected.stopWaitingFor(hosts);
        if (!absent.isEmpty()) {
            record(new Event.Noted(now, "doing without " + String.join(", ", absent) + ": " + reason));
        }
    }

    private void record(Event event) {
        journal.append(event);
        state.apply(event);
        if (result == null) { // What comes later is for the closing summary to tell.
            observer.recorded(event);
        }
    }

    private static RunResult failure(FarmError error) {
        return new RunResult(ExitStatus.FARM_FAILED, false, String.valueOf(error.getMessage()));
    }

    /** Carries out what the planner decides. */
    private final class DecisionSink implements Decisions {
        @Override
        public void record(Event event) {
            Master.this.record(event);
        }

        @Override
        public void start(Job job, Attempt attempt) {
            if (beforeCheckpointJob != null && job.needs().checkpoint() != 0) {
                beforeCheckpointJob.run();
                beforeCheckpointJob = null;
            }
            List<Long> marks = attempt.parts().isEmpty()
                    ? List.of()
                    : attempt.parts().stream()
                            .map(part -> agents.markOfWorker(part.worker()))
                            .toList();
            agents.sendToWorker(
                    attempt.worker(), new Message.Assign(job, attempt, graph.foldersBefore(job.serial()), marks));
        }

        @Override
        public void handAhead(Job job, Attempt attempt, long after, long running) {
            agents.sendToWorker(attempt.worker(), new Message.Ahead(job, attempt, after, running));
        }

        @Override
        public void recall(int worker) {
            agents.sendToWorker(worker, new Message.Recall(worker));
        }

        @Override
        public void stop(Attempt attempt, int signal) {
            agents.sendToWorker(attempt.worker(), new Message.Stop(attempt.id(), attempt.worker(), signal));
        }

        @Override
        public void dismiss(List<Integer> hostIds) {
            Master.this.dismiss(hostIds);
        }

        @Override
        public void release(List<Integer> hostIds) {
            Releasable allocation = Objects.requireNonNull(releasable);
            List<String> hosts = agents.attached().stream()
                    .filter(agent -> hostIds.contains(agent.hostId))
                    .map(agent -> Objects.requireNonNull(agent.host).name())
                    .toList();
            beforeRelease.accept(hosts);
            clock.start("release", () -> {
                String refusal = allocation.release(hosts);
                inbox.post(new MasterInput.Order(now -> planner.released(refusal, now), () -> {}));
            });
        }
    }
}
