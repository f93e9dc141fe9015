package taskfarm.farm;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Platform;
import taskfarm.job.Signal;
import taskfarm.job.State;
import taskfarm.journal.Journal;
import taskfarm.schedule.Decisions;
import taskfarm.schedule.Ending;
import taskfarm.schedule.Planner;
import taskfarm.schedule.Policy;
import taskfarm.schedule.RunState;

/** Rank 0. Its step is: receive, decide, journal, send. Any thread may call the public methods but {@link #run}. */
public final class Master {
    /** Under half a second, which is when {@code RecentResults} takes the master for stalled. */
    private static final Duration TICK = Duration.ofMillis(200);

    private static final Duration FAREWELL = Duration.ofSeconds(2);
    /** Bounds a step, so that workers aren't kept waiting by a flood of others' results. */
    private static final int MOST_INPUTS = 64;

    private final RunState state;
    private final Journal journal;
    private final Listener listener;
    private final Platform clock;
    private final Message.Welcome terms;
    private final RollCall roll;
    private final Peers peers;
    private final Inbox inbox;
    private final Planner planner;
    private @Nullable EndWatch endWatch;
    private @Nullable Runnable beforeCheckpointJob;
    private @Nullable Instant runEnd;
    private boolean rollClosed;
    private @Nullable Ending ending;

    /** @param terms what each agent is told; its host timeout holds for those outside this JVM */
    public Master(
            RunState state,
            Policy policy,
            Journal journal,
            Listener listener,
            Platform clock,
            Message.Welcome terms,
            RollCall roll) {
        this.state = state;
        this.journal = journal;
        this.listener = listener;
        this.clock = clock;
        this.peers = new Peers(clock);
        this.inbox = new Inbox(clock, this::stepOrFail);
        this.terms = terms;
        this.roll = roll;
        this.runEnd = terms.end();
        this.planner = new Planner(state, policy, new Orders());
    }

    /** Returns when no job runs any more. The thread must be one that may use the links. */
    public Ending run() {
        inbox.serve(TICK);
        Ending end = Objects.requireNonNull(ending);
        dismissAgents();
try {
            if (end.normal()) {
                noteAbsent(roll.missing(), "the list was done first", clock.instant());
            }
            record(new Event.Finished(clock.instant(), end.status()));
            journal.commit();
            journal.sync();
            return end;
        } catch (FarmError e) {
            state.abandon();
            return failure(e);
        }
    }

    /** The thread must be one that may use the link. */
    public void attach(Link link, boolean remote) {
        peers.attach(new Peer(link, remote ? terms.hostTimeout() : Duration.ZERO, inbox));
    }

    /** For a master that isn't suspended along with its hosts. The question may take a while, and is seldom put. */
    public void excuseSilenceWhile(BooleanSupplier hostsAreSuspended) {
        peers.excuseSilenceWhile(hostsAreSuspended);
    }

    /** Before {@link #run}. The question may take a while, and gives null where the run has no end. */
    public void followEnd(Supplier<@Nullable Instant> question) {
        endWatch = EndWatch.of(question, inbox, clock);
    }

    /** Before {@link #run}. The action must return at once. */
    public void beforeFirstCheckpointJob(Runnable action) {
        beforeCheckpointJob = action;
    }

    /** Has the question of {@link #followEnd} put at once. */
    public void doubtEnd() {
        if (endWatch != null) {
            endWatch.doubt();
        }
    }

    public void absent(List<String> hosts, String reason) {
        inbox.post(new Input.Absent(hosts, reason));
    }

    /** The supplier is called within a step, so it may read the run's state. */
    public void add(Supplier<List<Job>> jobs) {
        inbox.post(new Input.Added(jobs));
    }

    /** Whether an added job could still start. Only for the supplier of {@link #add}. */
    public boolean startsJobs() {
        return planner.startsJobs();
    }

    public void halt(int signal, boolean fromBatchSystem) {
        inbox.post(new Input.Halt(signal, fromBatchSystem));
    }

    /**
 * Only a master that has failed can have jobs running by now. It stays until they are dead, even on a host that is cut
 * off, since the next master would start them again at once.
 */
private void dismissAgents() {
if (state.count(State.RUNNING) == 0) {
peers.dismiss(FAREWELL, inbox);
} else {
Duration patience = terms.grace().plus(FAREWELL);
boolean anyRemote = peers.attached().stream().anyMatch(Peer::isRemote);
clock.sleep(peers.dismiss(anyRemote ? patience.plus(Silence.lease(terms.hostTimeout())) : patience, inbox));
}
clock.sleep(planner.fenceLeft(clock.instant()));
}

private boolean stepOrFail() {
        try {
            step();
        } catch (FarmError e) {
            ending = failure(e);
        }
        return ending == null;
    }

    /** Printing or journalling can stall it, so no time is read ahead of its use. */
    private void step() {
        Input input;
        for (int taken = 0; taken < MOST_INPUTS && (input = inbox.poll()) != null; taken++) {
            handle(input, clock.instant());
        }
        Instant now = clock.instant();
        callRoll(now);
        if (roll.ranksAreIn() && (endWatch == null || endWatch.isTrusted(now.toEpochMilli(), planner.nextDeadline()))) {
            planner.step(now);
            ending = planner.ending(now);
        }
        journal.commit(); // Results are stored before their workers hear of new jobs.
        peers.flush();
        listener.stepped();
    }

    private void handle(Input input, Instant now) {
        if (input instanceof Input.Heard heard) {
            for (int i = 0; i < heard.messages().size() && !heard.peer().gone; i++) {
                hear(heard.peer(), heard.messages().get(i), now);
            }
        } else if (input instanceof Input.Lost lost) {
            lose(lost.peer(), lost.reason(), lost.fence(), now);
        } else if (input instanceof Input.Absent absent) {
            noteAbsent(absent.hosts(), absent.reason(), now);
        } else if (input instanceof Input.Added added) {
            added.jobs().get().forEach(planner::add);
        } else if (input instanceof Input.Ends ends) {
            moveEnd(ends.end());
        } else if (input instanceof Input.EndUnanswered) {
            moveEnd(runEnd);
        } else if (input instanceof Input.Halt halt) {
            planner.halt(halt.signal(), halt.fromBatchSystem(), now);
        }
    }

    private void hear(Peer peer, Message message, Instant now) {
        if (message instanceof Message.Ready ready) {
            planner.ended(ready.attemptId(), ready.outcome(), now);
        } else if (message instanceof Message.Running running) {
            listener.running(running.attemptId());
        } else if (message instanceof Message.Hello hello && peer.hostId == 0) {
            welcome(peer, hello, now);
        } else if (message instanceof Message.Halted && peer.hostId != 0) {
            planner.hostHalted(peer.hostId, now);
            doubtEnd();
        } else if (message instanceof Message.Bye) {
            lose(peer, "its agent was told to end", Duration.ZERO, now);
        }
    }

    private void welcome(Peer peer, Message.Hello hello, Instant now) {
        peer.host = hello.host();
        Host host = hello.host().endingBy(runEnd);
        peers.send(
                peer,
                new Message.Welcome(
                        terms.recipe(),
                        terms.grace(),
                        terms.keepsLogs(),
                        peer.hostTimeout,
                        host.end(),
                        terms.successor()));
        peer.hostId = peers.hostIdFor(hello);
        peers.carries(peer, planner.join(peer.hostId, host, hello.workers(), now));
        if (peer.isRemote() && !hello.sharesHost()) {
            roll.strike(List.of(hello.host().name()));
        } else {
            roll.rankAnswered();
        }
    }

    private void moveEnd(@Nullable Instant end) {
        Objects.requireNonNull(endWatch).answered();
        if (Objects.equals(end, runEnd)) {
            return;
        }
        runEnd = end;
        for (Peer peer : peers.attached()) {
            if (peer.host != null) {
                Instant hostEnd = peer.host.endingBy(end).end();
                planner.moveEnd(peer.hostId, hostEnd);
                peers.send(peer, new Message.NewEnd(hostEnd));
            }
        }
    }

    private void lose(Peer peer, String reason, Duration fence, Instant now) {
        if (peer.gone) {
            return;
        }
        peers.drop(peer);
        if (peer.hostId != 0) {
            planner.lost(peer.hostId, reason, fence, now);
        } else if (!roll.ranksAreIn()) {
            throw new FarmError("a rank was lost before the first job (" + reason + "); start the run again");
        }
    }

    private void callRoll(Instant now) {
        if (!rollClosed && roll.isOverdue(now)) {
            noteAbsent(roll.missing(), "its agent did not report in time", now);
        }
        if (!rollClosed && roll.isComplete()) {
            rollClosed = true;
            planner.allHostsReported(now);
        }
    }

    private void noteAbsent(List<String> hosts, String reason, Instant now) {
        List<String> absent = roll.strike(hosts);
        if (!absent.isEmpty()) {
            record(new Event.Noted(now, "doing without " + String.join(", ", absent) + ": " + reason));
        }
    }

    private void record(Event event) {
        journal.append(event);
        state.apply(event);
        if (ending == null) { // What comes later is for the closing summary to tell.
            listener.recorded(event);
        }
    }

    private static Ending failure(FarmError error) {
        return new Ending(ExitStatus.FARM_FAILED, false, String.valueOf(error.getMessage()));
    }

    /** Carries out what the planner decides. */
    private final class Orders implements Decisions {
        @Override
        public void record(Event event) {
            Master.this.record(event);
            if (event instanceof Event.Started started) {
                Attempt attempt = started.attempt();
                Job job = Objects.requireNonNull(state.find(attempt.serial())).job();
                if (beforeCheckpointJob != null && job.needs().checkpoint() != 0) {
                    beforeCheckpointJob.run();
                    beforeCheckpointJob = null;
                }
                peers.sendToWorker(attempt.worker(), new Message.Assign(job, attempt));
            }
        }

        @Override
        public void stop(Attempt attempt, int signal) {
            peers.sendToWorker(attempt.worker(), new Message.Stop(attempt.id(), attempt.worker(), signal));
        }
    }
}
