package taskfarm.agent;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.journal.Journal;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.process.JobProcesses;
import taskfarm.protocol.Message;

/** An agent's workers. Each gets its thread with its first job, so idle workers cost nothing at start-up. */
final class WorkerPool implements AutoCloseable {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(1);

    private final LaunchFactory launches;
    private final @Nullable Journal journal;
    private final Platform platform;
    private final Outbox outbox;
    private final JobProcesses supervisor;
    private final Map<Integer, Worker> workers = new HashMap<>();
    private int stopSignal;
    private volatile String setUpFailure = "";

    WorkerPool(
            Message.Welcome welcome,
            AgentConfig config,
            Consumer<List<Message>> master,
            @Nullable Journal journal,
            Platform platform,
            JobProcesses.Factory processes) {
        this.journal = journal;
        this.platform = platform;
        this.launches = new LaunchFactory(welcome, config);
        this.outbox = new Outbox(master, platform, this::recallOverdue);
        // A guardian with a lease doesn't watch for the claim file, since a stalled file system could block it.
        String successor = welcome.hostTimeout().isZero() ? welcome.successor() : "";
        this.supervisor =
                processes.start(welcome.mark(), launches.environment(), welcome.grace(), config.stderr(), successor);
    }

    JobProcesses supervisor() {
        return supervisor;
    }

    /** Runs the line of {@code --host-setup} as a job would be run, so that nothing of it outlives the agent. */
    void setUpHost() {
        JobProcesses.Slot slot = supervisor.newSlot();
        platform.start("host-setup", () -> {
            Outcome outcome = slot.run(launches.ofSetUp(), () -> {}, this::reportSetUp);
            if (outcome != null) {
                reportSetUp(outcome);
            }
        });
    }

    private void reportSetUp(Outcome outcome) {
        String said = outcome.stderrTail().strip();
        setUpFailure = outcome.cause() == Cause.SUCCESS
                ? ""
                : outcome.reason() + (said.isEmpty() ? "" : ", " + said.substring(said.lastIndexOf('\n') + 1));
        outbox.send(new Message.SetUp(setUpFailure));
    }

    /** Empty unless the line of {@code --host-setup} has failed. */
    String setUpFailure() {
        return setUpFailure;
    }

    /** The ids of the attempts that have not ended. */
    synchronized List<Long> running() {
        return workers.values().stream()
                .map(Worker::runningId)
                .filter(id -> id != 0)
                .toList();
    }

    void moveEnd(@Nullable Instant end) {
        launches.end().set(end);
    }

    synchronized void assign(Message.Assign assign) {
        int number = assign.attempt().worker();
        Worker worker = workers.get(number);
        if (worker == null) {
            worker = new Worker(supervisor.newSlot(), launches, outbox, journal, this::failed, platform);
            workers.put(number, worker);
            worker.start(number);
        }
        if (!worker.assign(assign, stopSignal)) {
            outbox.flush();
        }
    }

    void enqueue(Message.Ahead ahead) {
        Worker worker = find(ahead.attempt().worker());
        if (worker != null) {
            worker.enqueue(ahead);
            outbox.keepTicking();
        }
    }

    void recall(int number) {
        Worker worker = find(number);
        if (worker != null) {
            worker.recall();
            outbox.flush();
        }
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

    /** Like {@link #stopAll}, with each job's checkpoint signal, or TERM if it has none. */
    synchronized void askAllToEnd() {
        stopSignal = Signal.TERM;
        workers.values().forEach(Worker::askToEnd);
    }

    /** Waits until every attempt has been reported, but no longer than the limit. */
    void awaitIdle(Duration limit) {
        long deadline = platform.nanoTime() + limit.toNanos();
        while (isBusy() && platform.nanoTime() < deadline) {
            platform.sleep(POLL_INTERVAL);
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

    private synchronized @Nullable Worker find(int number) {
        return workers.get(number);
    }

    /** The master would hear of the failure only after the other workers had started more of their queues. */
    private synchronized void failed() {
        if (launches.welcome().stopsOnFailure()) {
            workers.values().forEach(Worker::recall);
        }
    }

    private synchronized boolean recallOverdue() {
        boolean anyQueue = false;
        for (Worker worker : workers.values()) {
            anyQueue |= worker.recallIfOverdue();
        }
        return anyQueue;
    }
}
