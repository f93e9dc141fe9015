package taskfarm.schedule;

import static taskfarm.schedule.Given.policy;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.os.ExitStatus;
import taskfarm.os.Signal;
import taskfarm.state.RunState;

/** One master's life in virtual time: the real planner, with hosts and jobs that a test describes. */
final class Simulation implements Decisions {
    private static final long TICK_NANOS = 250_000_000;
    private static final long LONGEST_NANOS = Duration.ofDays(10).toNanos();

    final RunState state;
    final List<Attempt> started = new ArrayList<>();
    /** Sees each event once the state has it. */
    Consumer<Event> observer = event -> {};
    /** What the master spends on each job, during which it does nothing else. */
    Duration costPerJob = Duration.ZERO;
    /** From the master to an agent, and likewise back. */
    Duration latency = Duration.ZERO;

    private final Ledger ledger;
    private final Function<Attempt, Outcome> outcomeOf;
    private final PriorityQueue<Timer> timers =
            new PriorityQueue<>(Comparator.comparingLong(Timer::nanos).thenComparingLong(Timer::order));
    /** By serial, the attempts whose processes are alive, whatever the master believes. */
    private final Map<Integer, Attempt> alive = new HashMap<>();

    private final Map<String, Integer> hostIds = new HashMap<>();
    private final Set<Attempt> furtherParts = new HashSet<>();
    private final Set<String> silent = new HashSet<>();
    private final Instant start;
    private Planner planner;
    private long nanos;
    private long order;

    Simulation(Function<Attempt, Outcome> outcomeOf) {
        this(new RunState(), new Ledger(), Given.EPOCH, outcomeOf);
    }

    Simulation(RunState state, Ledger ledger, Instant start, Function<Attempt, Outcome> outcomeOf) {
        this.state = state;
        this.ledger = ledger;
        this.start = start;
        this.outcomeOf = outcomeOf;
    }

    Simulation begin(Policy options, List<Job> list, List<Build> builds, String batchJob) {
        hostIds.clear();
        record(Given.began(now(), builds, batchJob));
        list.stream()
                .filter(line -> state.find(line.serial()) == null)
                .map(Event.Listed::new)
                .forEach(this::record);
        planner = new Planner(state, Given.graph(state), options, this);
        return this;
    }

    Simulation begin(String options, List<Job> list) {
        return begin(policy(options), list, List.of(Given.DEFAULT), "");
    }

    Simulation join(Host machine, int workers) {
        hostIds.put(machine.name(), hostIds.size() + 1);
        planner.join(hostIds.size(), machine, workers, new Membership("4711", true, hostIds.size() > 1), now());
        return this;
    }

    RunResult run() {
        planner.allHostsReported(now());
        while (nanos < LONGEST_NANOS) {
            planner.step(now(), true);
            RunResult result = planner.result(now());
            if (result != null) {
                record(new Event.Finished(now(), result.status()));
                return result;
            }
            long next = timers.isEmpty() ? Long.MAX_VALUE : timers.peek().nanos();
            nanos = Math.max(nanos, Math.min(next, nanos + TICK_NANOS));
            while (!timers.isEmpty() && timers.peek().nanos() <= nanos) {
                timers.remove().action().run();
            }
        }
        throw new AssertionError("the run never ends");
    }

    Instant now() {
        return start.plusNanos(nanos);
    }

    double seconds() {
        return nanos / 1e9;
    }

    void in(Duration delay, Runnable action) {
        timers.add(new Timer(nanos + delay.toNanos(), order++, action));
    }

    /** The host's jobs live on until the fence, and their results come late. */
    void cutOff(String name, Duration fence) {
        if (silent.add(name)) {
            planner.lost(hostIds.get(name), "cut off", fence, now());
            in(fence.minusMillis(1), () -> alive.values()
                    .removeIf(attempt -> attempt.host().equals(name)));
        }
    }

    /** As batch systems do: the jobs get TERM first, and exit as they please. The farm's own comes a little later. */
    void terminate(Outcome ofEachJob, Duration lag) {
        List.copyOf(alive.values()).forEach(attempt -> finish(attempt, ofEachJob));
        in(lag, () -> planner.halt(Signal.TERM, true, now()));
    }

    @Override
    public void record(Event event) {
        state.apply(event);
        ledger.accept(event);
        ledger.compare(state);
        observer.accept(event);
    }

    @Override
    public void start(Job job, Attempt attempt) {
        nanos += costPerJob.toNanos();
        if (attempt.isFurtherPart()) {
            furtherParts.add(attempt);
        } else {
            launch(attempt);
        }
    }

    @Override
    public void release(List<Integer> idle) {
        in(Duration.ofSeconds(1), () -> planner.released("", now()));
    }

    @Override
    public void dismiss(List<Integer> hostIds) {
        throw new AssertionError("it has one allocation");
    }

    @Override
    public void handAhead(Job job, Attempt attempt, long after, long running) {
        throw new AssertionError("no worker has asked for it");
    }

    @Override
    public void recall(int worker) {
        throw new AssertionError("no worker has a queue");
    }

    @Override
    public void stop(Attempt attempt, int signal) {
        if (furtherParts.remove(attempt) && !silent.contains(attempt.host())) {
            in(Duration.ofMillis(20), () -> planner.ended(attempt.id(), Given.success(0), 0, null, now()));
        }
        int status = signal == Signal.USR1 ? ExitStatus.OUT_OF_TIME : 0;
        in(Duration.ofMillis(100), () -> finish(attempt, Given.outcome(Cause.STOPPED, status, null, 1)));
    }

    private void launch(Attempt attempt) {
        if (alive.put(attempt.serial(), attempt) != null
                || attempt.byHost().stream().anyMatch(part -> silent.contains(part.host()))) {
            throw new AssertionError("started beside a live attempt, or on a lost host: " + attempt);
        }
        started.add(attempt);
        Outcome outcome = outcomeOf.apply(attempt);
        in(outcome.wall().plus(latency.multipliedBy(2)), () -> finish(attempt, outcome));
    }

    private void finish(Attempt attempt, Outcome outcome) {
        if (alive.remove(attempt.serial(), attempt)) {
            planner.ended(attempt.id(), outcome, 0, null, now());
        }
    }

    private record Timer(long nanos, long order, Runnable action) {}
}
