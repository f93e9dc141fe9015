package taskfarm.agent;

import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Outcome;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.process.AttemptListener;
import taskfarm.process.JobProcesses;
import taskfarm.protocol.Channel;
import taskfarm.protocol.Message;

/** A thread that runs one attempt at a time, and sends READY after each. */
public final class Worker {

    private final JobProcesses.Slot slot;
    private final Platform platform;
    private final LaunchFactory launches;
    private final Channel channel;
    private final Executor readySender;
    private final Consumer<Outcome> replacement = this::takeOver;
    private volatile @Nullable Thread thread;
    private volatile Message.@Nullable Assign next;
    private volatile long attemptId;
    private volatile long reportedId;
    private volatile int checkpointSignal;

    Worker(JobProcesses.Slot slot, LaunchFactory launches, Channel channel, Executor readySender, Platform platform) {
        this.readySender = readySender;
        this.slot = slot;
        this.launches = launches;
        this.channel = channel;
        this.platform = platform;
    }

    void start(int number) {
        thread = platform.start("worker-" + number, this::work);
    }

    /** @param signal if not 0, the attempt is stopped before it starts */
    void assign(Message.Assign assign, int signal) {
        slot.reset();
        if (signal != 0) {
            slot.stop(signal);
        }
        checkpointSignal = assign.job().needs().checkpoint();
        attemptId = assign.attempt().id();
        next = assign;
        platform.unpark(thread);
    }

    void stop(long stoppedAttemptId, int signal) {
        if (stoppedAttemptId == attemptId) {
            stop(signal);
        }
    }

    void stop(int signal) {
        if (isBusy()) {
            slot.stop(signal);
        }
    }

    /** Stops the attempt with the signal that lets it save its state, where it has one. */
    void askToEnd() {
        stop(checkpointSignal == 0 ? Signal.TERM : checkpointSignal);
    }

    /** True from an assignment until its READY has been sent. */
    boolean isBusy() {
        return reportedId != attemptId;
    }

    private void work() {
        while (true) {
            Message.Assign assign = next;
            if (assign == null) {
                platform.park(Long.MAX_VALUE);
            } else {
                next = null;
                if (!run(assign)) {
                    return;
                }
            }
        }
    }

    /** Returns false if this thread got stuck on a file, and another has replaced it. */
    private boolean run(Message.Assign assign) {
        long id = assign.attempt().id();
        Outcome outcome = slot.run(launches.of(assign), new Reporter(id), replacement);
        if (outcome != null) {
            report(id, outcome);
        }
        return outcome != null;
    }

    private void takeOver(Outcome outcome) {
        thread = Thread.currentThread();
        report(attemptId, outcome);
        work();
    }

    private void report(long id, Outcome outcome) {
        readySender.execute(() -> channel.send(new Message.Ready(id, outcome)));
        reportedId = id;
    }

    private final class Reporter implements AttemptListener {
        private final long id;

        Reporter(long id) {
            this.id = id;
        }

        @Override
        public void stillRunning() {
            channel.send(new Message.Running(id));
        }

        @Override
        public void busyThreads(int threads, int processes) {
            channel.send(new Message.BusyThreads(id, threads, processes));
        }
    }
}
