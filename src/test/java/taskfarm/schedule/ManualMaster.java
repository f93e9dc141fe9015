package taskfarm.schedule;

import static taskfarm.schedule.Given.host;
import static taskfarm.schedule.Given.policy;
import static taskfarm.schedule.Given.success;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import taskfarm.job.Attempt;
import taskfarm.job.Build;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Signal;
import taskfarm.state.GraphMistake;
import taskfarm.state.RunState;

/** A master that a test drives by hand. Each action is followed by a step, as in the real one. */
final class ManualMaster implements Decisions {
    final List<Event> events = new ArrayList<>();
    /** Such as {@code 2:TERM}, with the job's serial. */
    final List<String> stops = new ArrayList<>();

    final List<Attempt> sent = new ArrayList<>();
    final List<List<Integer>> released = new ArrayList<>();
    final List<Integer> dismissed = new ArrayList<>();
    RunState state = new RunState();
    Planner planner;
    Instant now = Given.EPOCH;
    private final List<Build> builds;
    private final String batchJob;
    private int hosts;

    ManualMaster(String options, List<Job> list) {
        this(options, list, List.of(Given.DEFAULT), "");
    }

    ManualMaster(String options, List<Job> list, List<Build> builds, String batchJob) {
        this.builds = builds;
        this.batchJob = batchJob;
        record(Given.began(now, builds, batchJob));
        list.forEach(listed -> record(new Event.Listed(listed)));
        planner = new Planner(state, Given.graph(state), policy(options), this);
    }

    static ManualMaster inAllocation(String options, List<Job> list) {
        return new ManualMaster(options, list, List.of(Given.DEFAULT), "4711");
    }

    @Override
    public void record(Event event) {
        events.add(event);
        state.apply(event);
    }

    @Override
    public void start(Job job, Attempt attempt) {
        sent.add(attempt);
    }

    @Override
    public void release(List<Integer> hostIds) {
        released.add(hostIds);
    }

    @Override
    public void dismiss(List<Integer> hostIds) {
        dismissed.addAll(hostIds);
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
        stops.add(attempt.serial() + (attempt.isFurtherPart() ? "@" + attempt.host() : "") + ":" + Signal.name(signal));
    }

    /** Hosts get the ids 1, 2, ... */
    ManualMaster join(String name, int workers, String settings) {
        return join(name, workers, settings, new Membership("4711", true, hosts > 0));
    }

    ManualMaster join(String name, int workers, String settings, Membership membership) {
        planner.join(++hosts, host(name, settings), workers, membership, now);
        return this;
    }

    ManualMaster go() {
        planner.allHostsReported(now);
        return after(0);
    }

    ManualMaster resume(String options) {
        now = now.plusSeconds(1);
        record(Given.began(now, builds, batchJob));
        planner = new Planner(state, Given.graph(state), policy(options), this);
        hosts = 0;
        return this;
    }

    /** As the next master of {@code --allocations}, which knows only the events. */
    ManualMaster takeOver(String options) {
        state = new RunState();
        events.forEach(state::apply);
        Instant lastSeen = state.totals().lastEvent();
        now = now.plusSeconds(10);
        record(new Event.TookOver(now, "master", batchJob, Map.of()));
        record(state.began());
        planner = new Planner(state, Given.graph(state), policy(options), this);
        planner.adopt(lastSeen, Duration.ofSeconds(30), now);
        return go();
    }

    ManualMaster after(double seconds) {
        now = now.plusMillis(Math.round(seconds * 1000));
        planner.step(now, true);
        return this;
    }

    /** As {@link #after}, with the steps that a master takes meanwhile unless it is stalled. */
    ManualMaster tick(int seconds) {
        for (int step = 0; step < seconds * 5; step++) {
            after(0.2);
        }
        return this;
    }

    ManualMaster end(int serial, Outcome outcome) {
        planner.ended(attempt(serial).id(), outcome, 0, null, now);
        return after(0);
    }

    /** The report of one of an MPI job's further hosts. */
    ManualMaster endOn(String host, int serial, Outcome outcome) {
        sent.stream()
                .filter(part -> part.serial() == serial && part.host().equals(host))
                .forEach(part -> planner.ended(part.id(), outcome, 0, null, now));
        return after(0);
    }

    ManualMaster succeed(int... serials) {
        for (int serial : serials) {
            end(serial, success(1));
        }
        return this;
    }

    ManualMaster stopped(int serial, int status) {
        return end(serial, Given.outcome(Cause.STOPPED, status, null, 1));
    }

    ManualMaster lose(int hostId, int fenceSeconds) {
        planner.lost(hostId, "silent", Duration.ofSeconds(fenceSeconds), now);
        return after(0);
    }

    ManualMaster halt(int signal, boolean fromBatchSystem) {
        planner.halt(signal, fromBatchSystem, now);
        return after(0);
    }

    /** Adds lines to the live run, and returns what is wrong with those that it doesn't take. */
    List<String> add(String... settings) {
        int first = state.lastSerial() + 1;
        List<Job> jobs = IntStream.range(0, settings.length)
                .mapToObj(i -> Given.job(first + i, Given.needs(settings[i])))
                .toList();
        List<String> mistakes = planner.add(jobs, (job, input) -> true, now).stream()
                .map(GraphMistake::text)
                .toList();
        after(0);
        return mistakes;
    }

    ManualMaster cancel(int... serials) {
        planner.cancel(IntStream.of(serials).mapToObj(state::find).toList(), now);
        return after(0);
    }

    ManualMaster retry(boolean redo, int... serials) {
        planner.retry(IntStream.of(serials).mapToObj(state::find).toList(), redo, now);
        return after(0);
    }

    /** The running attempts, in the order of starting. */
    List<Attempt> attempts() {
        return all(Event.Started.class).stream()
                .map(Event.Started::attempt)
                .filter(attempt -> stateOf(attempt.serial()) == State.RUNNING
                        && state.find(attempt.serial()).lastAttemptId() == attempt.id())
                .toList();
    }

    Attempt attempt(int serial) {
        return attempts().stream()
                .filter(attempt -> attempt.serial() == serial)
                .findFirst()
                .orElseThrow();
    }

    /** The serials of the running jobs, in the order of starting. */
    List<Integer> running() {
        return attempts().stream().map(Attempt::serial).toList();
    }

    State stateOf(int serial) {
        return state.find(serial).state();
    }

    RunResult result() {
        return planner.result(now);
    }

    <T extends Event> List<T> all(Class<T> type) {
        return events.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
