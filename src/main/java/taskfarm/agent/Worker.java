package taskfarm.agent;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.journal.Journal;
import taskfarm.os.FarmError;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.process.AttemptListener;
import taskfarm.process.JobProcesses;
import taskfarm.protocol.Message;

/** A thread that runs one attempt at a time, and reports each with READY. Short jobs wait for it in its queue. */
final class Worker {
    private final JobProcesses.Slot slot;
    private final Platform platform;
    private final LaunchFactory launches;
    private final Outbox outbox;
    private final @Nullable Journal journal;
    private final Runnable onFailure;
    private final WorkerQueue queue;
    private final Consumer<Outcome> replacement = this::takeOver;
    private volatile @Nullable Thread thread;
    private volatile @Nullable Task next;
    private volatile @Nullable Task current;
    private volatile long reportedId;

    /** That of the current attempt, once it has ended. It is kept until the master answers with another. */
    private Message.@Nullable Ready report;

    private record Task(Message.Assign order, long since) {
        Attempt attempt() {
            return order.attempt();
        }
    }

    /** @param journal the master's, where that is in this JVM */
    Worker(
            JobProcesses.Slot slot,
            LaunchFactory launches,
            Outbox outbox,
            @Nullable Journal journal,
            Runnable onFailure,
            Platform platform) {
        this.slot = slot;
        this.launches = launches;
        this.outbox = outbox;
        this.journal = journal;
        this.onFailure = onFailure;
        this.platform = platform;
        this.queue = new WorkerQueue(journal != null);
    }

    void start(int number) {
        thread = platform.start("worker-" + number, this::work);
    }

    /**
     * Returns false for an order that it has had before, which a master repeats after a new link. Where that attempt has
     * ended, its READY is in the outbox again.
     *
     * @param signal if not 0, the attempt is stopped before it starts
     */
    synchronized boolean assign(Message.Assign assign, int signal) {
        Task task = current;
        if (task != null && task.attempt().id() == assign.attempt().id()) {
            if (report != null) {
                outbox.add(report);
            }
            return false;
        }
        begin(assign);
        queue.open(assign.attempt().id());
        if (signal != 0) {
            stop(signal);
        }
        platform.unpark(thread);
        return true;
    }

    /** 0 where its attempt has ended. */
    synchronized long runningId() {
        Task task = current;
        return task == null || report != null ? 0 : task.attempt().id();
    }

    synchronized void enqueue(Message.Ahead ahead) {
        queue.add(ahead, platform.nanoTime());
    }

    /** Gives back the queue. The caller flushes the outbox. */
    synchronized void recall() {
        Task task = current;
        if (queue.close() && task != null) {
            outbox.add(new Message.Returned(task.attempt().id()));
        }
    }

    /** Returns whether it still has a queue. */
    synchronized boolean recallIfOverdue() {
        if (queue.isOverdue(platform.nanoTime())) {
            recall();
        }
        return !queue.isEmpty();
    }

    synchronized void stop(long attemptId, int signal) {
        Task task = current;
        if (task != null && task.attempt().id() == attemptId) {
            stop(signal);
        }
    }

    /** Nothing of its queue starts after that. */
    synchronized void stop(int signal) {
        recall();
        if (isBusy()) {
            slot.stop(signal);
        }
    }

    /** Stops the attempt with the signal that lets it save its state, where it has one. */
    synchronized void askToEnd() {
        Task task = current;
        int checkpoint = task == null ? 0 : task.order().job().needs().checkpoint();
        stop(checkpoint == 0 ? Signal.TERM : checkpoint);
    }

    /** True from an assignment until the READY that leaves it free has been sent. */
    boolean isBusy() {
        Task task = current;
        return task != null && task.attempt().id() != reportedId;
    }

    private void begin(Message.Assign order) {
        slot.reset();
        report = null;
        Task task = new Task(order, platform.nanoTime());
        current = task;
        next = task;
    }

    private void work() {
        while (true) {
            Task task = next;
            if (task == null) {
                platform.park(Long.MAX_VALUE);
                continue;
            }
            next = null;
            Outcome outcome = slot.run(
                    launches.of(task.order()), new Reporter(task.attempt().id()), replacement);
            if (outcome == null) {
                return; // This thread got stuck on a file, and another has replaced it.
            }
            report(task, outcome);
        }
    }

    private void takeOver(Outcome outcome) {
        thread = Thread.currentThread();
        report(Objects.requireNonNull(current), outcome);
        work();
    }

    private void report(Task task, Outcome outcome) {
        long nanos = platform.nanoTime() - task.since();
        boolean succeeded = outcome.cause() == Cause.SUCCESS;
        if (outcome.state().isFailure()) {
            onFailure.run();
        }
        boolean mayGoOn = succeeded && hasQueue() && store(task, outcome, nanos);
        if (!goOn(task, outcome, nanos, mayGoOn)) {
            outbox.flush();
            reportedId = task.attempt().id();
        }
    }

    private synchronized boolean hasQueue() {
        return !queue.isEmpty();
    }

    /** On the master's host, notes the success in the journal. Returns false where that fails. */
    private boolean store(Task task, Outcome success, long nanos) {
        try {
            if (journal != null) {
                journal.store(new Event.Passed(
                        task.attempt().startedAt(platform.instant().minusNanos(nanos)), success));
            }
            return true;
        } catch (FarmError reportedByMaster) {
            return false;
        }
    }

    /** Returns whether it has begun the next job of its queue. */
    private synchronized boolean goOn(Task task, Outcome outcome, long nanos, boolean mayGoOn) {
        long id = task.attempt().id();
        queue.ended(id, outcome.cause() == Cause.SUCCESS, nanos);
        Message.Ahead ahead = mayGoOn ? queue.next() : null;
        report = new Message.Ready(id, outcome, queue.wanted(), ahead == null ? null : Duration.ZERO);
        outbox.add(report);
        if (ahead == null) {
            queue.close();
            return false;
        }
        begin(new Message.Assign(ahead.job(), ahead.attempt(), List.of(), List.of()));
        return true;
    }

    private final class Reporter implements AttemptListener {
        private final long id;

        Reporter(long id) {
            this.id = id;
        }

        @Override
        public void stillRunning() {
            outbox.send(new Message.Running(id));
        }

        @Override
        public void busyThreads(int threads, int processes) {
            outbox.send(new Message.BusyThreads(id, threads, processes));
        }

        @Override
        public void stepWaits() {
            outbox.send(new Message.StepWaits(id));
        }
    }
}
