package taskfarm.state;

import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/** Adds up a generation's {@link Cost} from its events, and knows which attempts are running. Times are milliseconds. */
public final class CostMeter {
    /** A serial program's CPU time can exceed its wall time by a little. */
    private static final double SLACK_CORES = 0.1;

    private final Map<Long, Attempt> running = new LinkedHashMap<>();
    private final Map<Integer, HeldHost> hosts = new HashMap<>();
    private Event.@Nullable Began began;
    private int runs;
    private long clock;
    private long heldCores;
    private long busyCores;
    private boolean anyStarted;
    private long firstStart;
    private double idleSinceLastStart;

    private double held;
    private double used;
    private double start;
    private double tail;
    private double failed;
    private double stopped;
    private double underused;

    private long mostHeldCores;
    private long mostBusyCores;
    private int widestAttempt;
    private int mostCoresOfUnderusers;
    private int firstUnderuser;
    private double cancelled;
    private double usedByEarlierRuns;

    private record HeldHost(long workerCores, long cores) {}

    CostMeter() {}

    /** The running attempts, oldest first. */
    public Collection<Attempt> running() {
        return running.values();
    }

    /** @param jobsWait whether idle cores may still get a job, so that the tail has not begun */
    Cost until(Instant now, boolean jobsWait) {
        long since = Math.max(0, now.toEpochMilli() - clock);
        double allHeld = held + (double) since * heldCores;
        double allUsed = used + timeOfRunning(clock + since);
        double lateIdle = idleSinceLastStart + (double) since * Math.max(0, heldCores - busyCores);
        double allStart = start + (anyStarted ? 0 : lateIdle);
        double allTail = tail + (anyStarted && !jobsWait ? lateIdle : 0);
        Map<Cost.Waste, Double> wasted = new LinkedHashMap<>();
        wasted.put(Cost.Waste.START, allStart / 1000);
        wasted.put(Cost.Waste.TAIL, allTail / 1000);
        wasted.put(Cost.Waste.IDLE, Math.max(0, allHeld - allUsed - allStart - allTail) / 1000);
        wasted.put(Cost.Waste.FAILED, failed / 1000);
        wasted.put(Cost.Waste.STOPPED, stopped / 1000);
        wasted.put(Cost.Waste.UNDERUSED, underused / 1000);
        return new Cost(Math.max(allHeld, allUsed) / 1000, allUsed / 1000, wasted, runs);
    }

    /** The most cores that the latest master held at once. */
    public long mostHeldCores() {
        return mostHeldCores;
    }

    /** The most cores that its attempts took at once. */
    public long mostBusyCores() {
        return mostBusyCores;
    }

    /** The most cores that any attempt took. */
    public int widestAttempt() {
        return widestAttempt;
    }

    /** The most cores that a job kept busy, among those that left whole cores idle. */
    public int mostCoresOfUnderusers() {
        return mostCoresOfUnderusers;
    }

    /** The serial of the first such job; 0 for none. */
    public int firstUnderuser() {
        return firstUnderuser;
    }

    /** Whether the user, and not the end of an allocation, stopped most of what was stopped. */
    public boolean wasMostlyCancelled() {
        return cancelled > stopped / 2;
    }

    /** The core-seconds of the latest master's attempts that have ended. */
    public double usedByLatestRun() {
        return (used - usedByEarlierRuns) / 1000;
    }

    /** Whether the job's latest attempt began only after a twentieth of the latest master's work. */
    public boolean hadLateStart(JobRecord job) {
        Instant started = job.started();
        return started != null && started.toEpochMilli() - firstStart > (clock - firstStart) / 20;
    }

    void begin(Event.Began master) {
        began = master;
        runs++;
        clock = master.time().toEpochMilli();
        mostHeldCores = 0;
        mostBusyCores = 0;
        usedByEarlierRuns = used;
    }

    void join(Event.Joined joined) {
        advanceTo(joined.time());
        HeldHost before = hosts.getOrDefault(joined.hostId(), new HeldHost(0, 0));
        long workerCores = before.workerCores() + (long) joined.workers() * Math.max(1, joined.coresPerWorker());
        long cores = began != null && began.isCharged() ? Math.max(joined.host().cpus(), workerCores) : workerCores;
        hosts.put(joined.hostId(), new HeldHost(workerCores, cores));
        heldCores += cores - before.cores();
        mostHeldCores = Math.max(mostHeldCores, heldCores);
        if (joined.fromStart() && began != null) {
            double beforeUp = (double) (clock - began.time().toEpochMilli()) * (cores - before.cores());
            held += beforeUp;
            start += beforeUp;
        }
    }

    void leave(Event.Left left) {
        advanceTo(left.time());
        HeldHost host = hosts.remove(left.hostId());
        heldCores -= host == null ? 0 : host.cores();
    }

    void start(Attempt attempt) {
        advanceTo(attempt.start());
        start += anyStarted ? 0 : idleSinceLastStart;
        firstStart = anyStarted ? firstStart : clock;
        anyStarted = true;
        idleSinceLastStart = 0;
        if (running.put(attempt.id(), attempt) == null) {
            busyCores += attempt.allCores();
            mostBusyCores = Math.max(mostBusyCores, busyCores);
            widestAttempt = Math.max(widestAttempt, attempt.allCores());
        }
    }

    void end(Event.Ended ended) {
        advanceTo(ended.time());
        Attempt attempt = ended.attempt();
        Outcome outcome = ended.outcome();
        int cores = attempt.allCores();
        busyCores -= running.remove(attempt.id()) == null ? 0 : cores;
        // An attempt keeps its cores while the farm waits for its expect= files.
        double millis = outcome.wall() == null || outcome.cause() == Cause.MISSING_OUTPUT
                ? Math.max(0, ended.time().toEpochMilli() - attempt.start().toEpochMilli())
                : Math.max(0, JobRecord.micros(outcome.wall())) / 1000.0;
        used += millis * cores;
        if (outcome.state().isFailure() || outcome.state() == State.NOT_STARTED) {
            failed += millis * cores;
        } else if (outcome.cause() != Cause.SUCCESS && outcome.cause() != Cause.CHECKPOINT) {
            stopped += millis * cores;
            cancelled += outcome.reason().equals(RunState.CANCELLED) ? millis * cores : 0;
        } else if (cores > 1 && attempt.parts().isEmpty() && outcome.cpu() != null && millis > 0) {
            int needed = (int) Math.max(1, Math.ceil(JobRecord.micros(outcome.cpu()) / 1000.0 / millis - SLACK_CORES));
            if (needed < cores) {
                underused += millis * (cores - needed);
                firstUnderuser = firstUnderuser == 0 ? attempt.serial() : firstUnderuser;
                mostCoresOfUnderusers = Math.max(mostCoresOfUnderusers, needed);
            }
        }
    }

    void withdrawSuccess(Outcome success, long cores) {
        stopped += Math.max(0, JobRecord.micros(success.wall())) / 1000.0 * cores;
    }

    /** The master is gone, as of the last time that any event gave. */
    void abandon() {
        double lost = timeOfRunning(clock);
        used += lost;
        stopped += lost;
        start += anyStarted ? 0 : idleSinceLastStart;
        tail += anyStarted ? idleSinceLastStart : 0;
        idleSinceLastStart = 0;
        anyStarted = false;
        running.clear();
        hosts.clear();
        heldCores = 0;
        busyCores = 0;
    }

    void advanceTo(Instant time) {
        long passed = time.toEpochMilli() - clock;
        if (passed > 0) {
            clock += passed;
            held += (double) passed * heldCores;
            idleSinceLastStart += (double) passed * Math.max(0, heldCores - busyCores);
        }
    }

    private double timeOfRunning(long now) {
        double sum = 0;
        for (Attempt attempt : running.values()) {
            sum += (double) Math.max(0, now - attempt.start().toEpochMilli()) * attempt.allCores();
        }
        return sum;
    }

    void walk(Image image) {
        for (long id : image.numbers(running.keySet())) {
            running.put(id, image.of(Attempt.class, running.get(id)));
        }
        for (long id : image.numbers(hosts.keySet())) {
            HeldHost host = hosts.getOrDefault((int) id, new HeldHost(0, 0));
            hosts.put((int) id, new HeldHost(image.of(host.workerCores()), image.of(host.cores())));
        }
        began = image.optional(Event.Began.class, began);
        runs = image.of(runs);
        clock = image.of(clock);
        heldCores = image.of(heldCores);
        busyCores = image.of(busyCores);
        anyStarted = image.of(anyStarted);
        firstStart = image.of(firstStart);
        idleSinceLastStart = image.of(idleSinceLastStart);
        held = image.of(held);
        used = image.of(used);
        start = image.of(start);
        tail = image.of(tail);
        failed = image.of(failed);
        stopped = image.of(stopped);
        underused = image.of(underused);
        mostHeldCores = image.of(mostHeldCores);
        mostBusyCores = image.of(mostBusyCores);
        widestAttempt = image.of(widestAttempt);
        mostCoresOfUnderusers = image.of(mostCoresOfUnderusers);
        firstUnderuser = image.of(firstUnderuser);
        cancelled = image.of(cancelled);
        usedByEarlierRuns = image.of(usedByEarlierRuns);
    }
}
