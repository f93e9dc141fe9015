package taskfarm.farm;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Platform;
import taskfarm.job.Signal;
import taskfarm.process.JobProcesses;

/** An agent's workers. Each gets its thread with its first job, so idle workers cost nothing at start-up. */
final class Crew implements AutoCloseable {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(1);

    private final Launches launches;
    private final Channel channel;
    private final Platform platform;
    private final JobProcesses supervisor;
    private final Map<Integer, Worker> workers = new HashMap<>();
    private int stopSignal;

    Crew(Message.Welcome terms, Station station, Channel channel, Platform platform, JobProcesses.Factory processes) {
        this.platform = platform;
        this.launches = new Launches(terms, station, new AtomicReference<>(terms.end()));
        this.channel = channel;
        // A guardian with a lease keeps off the run folder, where a stalled file system could hold it up.
        String successor = terms.hostTimeout().isZero() ? terms.successor() : "";
        this.supervisor = processes.start(launches.environment(), terms.grace(), station.stderr(), successor);
    }

    JobProcesses supervisor() {
        return supervisor;
    }

    void moveEnd(@Nullable Instant end) {
        launches.end().set(end);
    }

    synchronized void assign(Message.Assign assign) {
        int number = assign.attempt().worker();
        Worker worker = workers.get(number);
        if (worker == null) {
            worker = new Worker(supervisor.newSlot(), launches, channel, platform);
            workers.put(number, worker);
            worker.start(number);
        }
        worker.assign(assign, stopSignal);
    }

    synchronized void stop(Message.Stop stop) {
        Worker worker = workers.get(stop.worker());
        if (worker != null) {
            worker.stop(stop.attemptId(), stop.signal());
        }
    }

    /** Stops every attempt, and those that are still to arrive. */
    synchronized void stopAll(int signal) {
        stopSignal = signal;
        for (Worker worker : workers.values()) {
            worker.stop(signal);
        }
    }

    /** The same with TERM, or with each job's own checkpoint signal. */
    synchronized void askAllToEnd() {
        stopSignal = Signal.TERM;
        workers.values().forEach(Worker::askToEnd);
    }

    /** Waits until every attempt has been reported, but no longer than the limit. */
    void awaitIdle(Duration limit) {
        long deadline = platform.nanoTime() + limit.toNanos();
        while (isBusy() && platform.nanoTime() < deadline) {
            platform.sleep(LOOK_AGAIN);
        }
    }

    synchronized boolean isBusy() {
        for (Worker worker : workers.values()) {
            if (worker.isBusy()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        supervisor.close();
    }
}
