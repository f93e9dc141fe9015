package taskfarm.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.schedule.TargetsSimulationTest.figure;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Signal;
import taskfarm.state.RunState;

/**
 * A week of {@code --allocations} in virtual time, for the figure in docs/scheduling.md. Each master is a real planner
 * that has replayed the events of those before it. The agents are a model; {@code TakeoverSimulationTest} has real ones.
 */
@Tag("slow")
class WeekSimulationTest implements Decisions {
    private static final int JOBS = 265_000;
    private static final int CORES = 128;
    private static final long MINUTE = 60_000;
    private static final long HOUR = 60 * MINUTE;
    private static final Duration SILENCE = Duration.ofMinutes(1);
    private static final Duration FENCE = Duration.ofSeconds(40);

    private final Random random = new Random(1);
    private final int[] seconds = random.ints(JOBS + 1, 120, 3600).toArray();
    private final int[] successes = new int[JOBS + 1];
    private final List<Event> journal = new ArrayList<>();
    private final Ledger ledger = new Ledger();
    private final PriorityQueue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::millis));
    private final Map<String, Allocation> held = new LinkedHashMap<>();
    private final Map<Integer, Attempt> alive = new HashMap<>();
    private final List<Runnable> forTheNextMaster = new ArrayList<>();
    private RunState state = new RunState();
    private Planner planner;
    private Allocation mastersOwn;
    private long millis;
    private long heldMillis;
    private int allocations;
    private int masters;

    private record Timer(long millis, Runnable action) {}

    private record Allocation(int position, long start, long end) {
        String host() {
            return "n" + position;
        }
    }

    @Test
    void fiveHundredAllocationsAndTwentyMastersLoseNoJobAndFewHours() {
        boolean timesStated = !Boolean.getBoolean("noTimes");
        List<Job> list = Given.jobs(
                JOBS, serial -> "cores=" + (1 << random.nextInt(5)) + (timesStated ? " time=" + seconds[serial] : ""));
        record(Given.began(now(), List.of(Given.DEFAULT), "1"));
        list.forEach(job -> record(new Event.Listed(job)));
        planner = new Planner(state, Given.graph(state), Given.policy("in=1"), this);
        planner.bookmark(new Event.Bookmarked(1, 0, 0, 0));
        startAllocation();
        lead(held.get("n1"));

        RunResult result = null;
        while (result == null) {
            assertThat(millis).isLessThan(10 * 24 * HOUR);
            millis = Math.min(timers.element().millis(), millis + 400);
            while (timers.element().millis() <= millis) {
                timers.remove().action().run();
            }
            if (planner != null) {
                planner.step(now(), true);
                result = planner.result(now());
            }
        }
        List.copyOf(held.values()).forEach(this::giveBack);

        double used = list.stream()
                        .mapToDouble(job -> 1000.0 * job.needs().cores() * seconds[job.serial()])
                        .sum()
                / (CORES * heldMillis);
        figure("days", millis / (24.0 * HOUR));
        figure("allocations", allocations);
        figure("masters", masters);
        figure("share of the held core-hours used, times stated " + timesStated, used);
        assertThat(result.status()).isZero();
        assertThat(state.count(State.SUCCEEDED)).isEqualTo(JOBS);
        assertThat(list.stream().filter(job -> successes[job.serial()] != 1).map(Job::serial))
                .isEmpty();
        assertThat(millis).isGreaterThan(7 * 24 * HOUR);
        assertThat(allocations).isGreaterThanOrEqualTo(500);
        assertThat(masters).isGreaterThanOrEqualTo(20);
        assertThat(used).isBetween(timesStated ? 0.98 : 0.95, 1.0);
    }

    /** One starts every 20 minutes on average, for 8 to 20 hours, and one in fifty loses its power before that. */
    private void startAllocation() {
        Allocation allocation = new Allocation(++allocations, millis, millis + random.nextLong(8 * HOUR, 20 * HOUR));
        held.put(allocation.host(), allocation);
        Membership membership =
                new Membership("" + allocation.position(), false, false, allocation.position(), allocation.position());
        tell(() -> planner.join(
                allocation.position(),
                Given.host(allocation.host(), "end=" + allocation.end() / 1000),
                CORES,
                membership,
                now()));
        if (random.nextInt(50) == 0) {
            in(random.nextLong(allocation.end() - millis), () -> powerOff(allocation));
        }
        in(random.nextLong(40 * MINUTE), this::startAllocation);
    }

    private void powerOff(Allocation allocation) {
        if (held.containsValue(allocation)) {
            alive.values().removeIf(attempt -> attempt.host().equals(allocation.host()));
            giveBack(allocation);
            heldMillis += 2 * SILENCE.toMillis();
            in(SILENCE.toMillis(), () -> tell(() -> planner.lost(allocation.position(), "silent", FENCE, now())));
        }
    }

    private void giveBack(Allocation allocation) {
        held.remove(allocation.host());
        heldMillis += millis - allocation.start();
        if (allocation.equals(mastersOwn)) {
            in(0, this::loseMaster);
        }
    }

    /** A master lasts until its allocation ends, or until it is killed after 4 to 12 hours. */
    private void lead(Allocation allocation) {
        mastersOwn = allocation;
        planner.allHostsReported(now());
        int number = ++masters;
        in(random.nextLong(4 * HOUR, 12 * HOUR), () -> {
            if (masters == number) {
                loseMaster();
            }
        });
    }

    private void loseMaster() {
        if (planner != null) {
            planner = null;
            in(15_000, this::takeOver);
        }
    }

    private void takeOver() {
        Allocation longest = held.values().stream()
                .max(Comparator.comparingLong(Allocation::end))
                .orElseThrow();
        state = new RunState();
        journal.forEach(state::apply);
        Instant lastSeen = state.totals().lastEvent();
        record(new Event.TookOver(now(), longest.host(), "" + longest.position(), Map.of()));
        record(state.began());
        planner = new Planner(state, Given.graph(state), Given.policy("in=" + longest.position()), this);
        planner.adopt(lastSeen, FENCE, now());
        for (Allocation allocation : held.values()) {
            if (state.roster().isUp(allocation.position())) {
                planner.back(allocation.position(), now());
            }
        }
        forTheNextMaster.forEach(Runnable::run);
        forTheNextMaster.clear();
        lead(longest);
    }

    private void tell(Runnable news) {
        if (planner == null) {
            forTheNextMaster.add(news);
        } else {
            news.run();
        }
    }

    private void finish(Attempt attempt, Outcome outcome) {
        if (alive.remove(attempt.serial(), attempt)) {
            tell(() -> {
                successes[attempt.serial()] += outcome.cause() == Cause.SUCCESS ? 1 : 0;
                planner.ended(attempt.id(), outcome, 0, null, now());
            });
        }
    }

    private void in(long delay, Runnable action) {
        timers.add(new Timer(millis + delay, action));
    }

    private Instant now() {
        return Given.EPOCH.plusMillis(millis);
    }

    @Override
    public void record(Event event) {
        journal.add(event);
        state.apply(event);
        ledger.accept(event);
        ledger.compare(state);
    }

    /** An agent ignores an order that it has had before. */
    @Override
    public void start(Job job, Attempt attempt) {
        if (attempt.start().equals(now()) && held.containsKey(attempt.host())) {
            assertThat(alive.put(attempt.serial(), attempt)).isNull();
            in(seconds[job.serial()] * 1000L, () -> finish(attempt, Given.success(seconds[job.serial()])));
        }
    }

    @Override
    public void stop(Attempt attempt, int signal) {
        in(0, () -> finish(attempt, Given.outcome(Cause.STOPPED, null, Signal.TERM, 1)));
    }

    @Override
    public void dismiss(List<Integer> hostIds) {
        hostIds.stream()
                .map(id -> held.get("n" + id))
                .filter(each -> each != null)
                .forEach(this::giveBack);
    }

    @Override
    public void release(List<Integer> hostIds) {
        throw new AssertionError("whole allocations are dismissed instead");
    }

    @Override
    public void handAhead(Job job, Attempt attempt, long after, long running) {
        throw new AssertionError("no worker has asked for it");
    }

    @Override
    public void recall(int worker) {
        throw new AssertionError("no worker has a queue");
    }
}
