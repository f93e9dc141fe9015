package taskfarm.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.process.Launch;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.schedule.Given;
import taskfarm.schedule.Ledger;
import taskfarm.schedule.Policy;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/**
 * What outlives any master: the clock, the journal, and the truth about which processes are alive and whose work was
 * really done. Each event that is committed passes the {@link Ledger}, which keeps books of its own.
 */
final class Cluster implements AutoCloseable {
    final Random random;
    final VirtualTime time;
    final List<Job> jobs;
    final List<Event> journal = new ArrayList<>();

    /** Every signal that the farm has sent to a job. */
    final List<Integer> signals = new ArrayList<>();

    /** Every process that was started, with the time at which it really was. */
    final List<Attempt> processes = new ArrayList<>();

    /** How an attempt ends, and after how long, if nothing disturbs it. */
    Function<Attempt, Outcome> behaviour = attempt -> Given.success(5);

    /** Whether the next master is one that the user has resumed, which clears cancellations. */
    boolean resumedByUser;

    private final Path folder;
    private final Ledger ledger = new Ledger();
    private final Map<Long, Attempt> ordered = new HashMap<>();
    private final Map<Integer, Attempt> alive = new HashMap<>();

    /** By a job's serial and a further host, the number of the attempt whose ranks are alive there. */
    private final Map<List<Object>, Integer> ranks = new HashMap<>();

    private final Set<List<Number>> workDone = new HashSet<>();
    private Run latest;
    private int masters;

    Cluster(long seed, Path folder, List<Job> jobs) {
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.time = new VirtualTime(random);
        this.folder = folder;
        this.jobs = new ArrayList<>(jobs);
    }

    /** A master that continues the journal, once the jobs of the last one are surely dead. */
    Run resume(Policy policy, Duration walltime) {
        masters++;
        if (latest != null && !latest.endedInOrder()) {
            time.sleep(Run.HOST_TIMEOUT);
            takeLease();
            latest.supersede();
            time.sleep(HeartbeatMonitor.fence(Run.HOST_TIMEOUT));
        }
        latest = new Run(this, policy, walltime, folder.resolve("master-" + (masters + 1)));
        return latest;
    }

    Run latest() {
        return latest;
    }

    RunState replay() {
        RunState state = new RunState();
        journal.forEach(state::apply);
        return state;
    }

    <E extends Event> List<E> events(Class<E> type) {
        return journal.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** The jobs that the journal calls a success, though their work was cut short. */
    List<JobRecord> falseSuccesses() {
        return replay().inFileOrder().stream()
                .filter(record -> record.state() == State.SUCCEEDED
                        && !workDone.contains(List.of(record.job().serial(), record.lastAttemptId())))
                .toList();
    }

    Collection<Attempt> liveProcesses() {
        return alive.values();
    }

    void commit(Event event) {
        ledger.accept(event);
        journal.add(event);
        if (event instanceof Event.Started started) {
            ordered.put(started.attempt().id(), started.attempt());
        }
    }

    /** For a master that moves, whose journal is in files: its process may start from now on, unless it has before. */
    void order(Attempt attempt) {
        if (processes.stream().noneMatch(process -> process.id() == attempt.id())) {
            ordered.put(attempt.id(), attempt);
        }
    }

    void compareBooks(RunState state) {
        ledger.compare(state);
    }

    /** @param mayBeQueued whether the worker's last job was short, so that this one need not be in the journal yet */
    Attempt processStarts(Launch launch, String host, boolean mayBeQueued, Instant now) {
        assertThat(ordered.remove(launch.attemptId()) != null || mayBeQueued)
                .as("a process starts once, and only after its record is stored")
                .isTrue();
        int worker = Integer.parseInt(launch.variables().get(2).replace("SCHEDULER_WORKER=", ""));
        Attempt attempt = new Attempt(
                launch.attemptId(),
                launch.invocation().serial(),
                launch.attempt(),
                worker,
                host,
                "",
                0,
                0,
                List.of(),
                List.of(),
                false,
                now,
                List.of());
        assertThat(alive.put(attempt.serial(), attempt))
                .as("a process that %s overlaps", attempt)
                .isNull();
        ranks.forEach(
                (where, number) -> assertThat(!where.get(0).equals(attempt.serial()) || number == attempt.number())
                        .as("ranks at %s outlive their attempt", where)
                        .isTrue());
        processes.add(attempt);
        return attempt;
    }

    void ranksStart(Launch launch, String host) {
        assertThat(ranks.put(List.of(launch.invocation().serial(), host), launch.attempt()))
                .as("earlier ranks on %s", host)
                .isNull();
    }

    void ranksEnd(int serial, String host) {
        ranks.remove(List.of(serial, host));
    }

    void processEnds(Attempt attempt) {
        alive.remove(attempt.serial());
    }

    void workIsDone(Attempt attempt) {
        workDone.add(List.of(attempt.serial(), attempt.id()));
    }

    @Override
    public void close() {
        time.close();
    }

    private void takeLease() {
        try {
            Files.createFile(folder.resolve("master-" + masters));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
