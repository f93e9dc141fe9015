package taskfarm.sim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Outcome;
import taskfarm.os.ExitStatus;
import taskfarm.os.Platform;
import taskfarm.os.Signal;
import taskfarm.process.AttemptListener;
import taskfarm.process.JobProcesses;
import taskfarm.process.Launch;
import taskfarm.schedule.Given;

/**
 * One agent's jobs and its guardian. Like real ones they go on while the agent is frozen, and a job that is told to stop
 * may take its time, ignore the signal, or exit with 0 though its work is not done.
 */
final class FakeProcesses implements JobProcesses {
    private static final Duration SHORT_JOB = Duration.ofMillis(20);

    private final Cluster cluster;
    private final Platform jvm;
    private final String host;
    private final Duration grace;
    private final List<FakeSlot> slots = new ArrayList<>();
    private long renewals;
    private boolean expired;
    private boolean suspended;

    FakeProcesses(Cluster cluster, Platform jvm, String host, Duration grace) {
        this.host = host;
        this.cluster = cluster;
        this.jvm = jvm;
        this.grace = grace;
    }

    @Override
    public Slot newSlot() {
        slots.add(new FakeSlot());
        return slots.get(slots.size() - 1);
    }

    @Override
    public void renewLease(Duration lease) {
        long renewal = ++renewals;
        cluster.time.in(lease, () -> {
            if (renewal == renewals && !suspended) {
                expire();
            }
        });
    }

    @Override
    public boolean leaseExpired() {
        return expired;
    }

    @Override
    public void close() {
        endAll(Given.outcome(Cause.SIGNAL, null, Signal.KILL, 0));
    }

    void expire() {
        expired = true;
        close();
    }

    /** The guardian counts ticks, so its lease doesn't run while it is suspended too. */
    void suspendGuardian(boolean nowSuspended) {
        suspended = nowSuspended;
        renewals++;
    }

    /** As a signal from outside the farm does. */
    void endAll(Outcome outcome) {
        slots.forEach(slot -> slot.end(slot.process, outcome));
        slots.forEach(FakeSlot::endRanks);
    }

    private final class FakeSlot implements Slot {
        private Thread worker;
        private Attempt process;
        private Outcome outcome;
        private int stopSignal;
        private int ranksOf;
        private boolean hadShortJob;

        @Override
        public Outcome run(Launch launch, AttemptListener listener, Consumer<Outcome> replacement) {
            if (launch.startsNothing()) {
                return hostRanks(launch);
            } else if (stopSignal != 0 || expired) {
                return Outcome.of(Cause.STOPPED, "stopped before its start");
            }
            Attempt attempt = cluster.processStarts(launch, host, hadShortJob, jvm.instant());
            Outcome due = cluster.behaviour.apply(attempt);
            hadShortJob |= due.wall().toMillis() <= 150;
            worker = Thread.currentThread();
            process = attempt;
            cluster.time.in(due.wall(), () -> {
                if (process == attempt && due.cause() == Cause.SUCCESS) {
                    cluster.workIsDone(attempt);
                }
                end(attempt, due);
            });
            jvm.park(SHORT_JOB.toNanos());
            if (process != null) {
                listener.stillRunning();
            }
            while (process != null) {
                jvm.park(Long.MAX_VALUE);
            }
            return stopSignal != 0 || expired ? outcome.as(Cause.STOPPED, "stopped") : outcome;
        }

        /** The ranks here outlive their job's own process, and take their time to end unless they are killed. */
        private Outcome hostRanks(Launch launch) {
            worker = Thread.currentThread();
            ranksOf = launch.invocation().serial();
            if (!expired) {
                cluster.ranksStart(launch, host);
            }
            while (stopSignal == 0) {
                jvm.park(Long.MAX_VALUE);
            }
            if (stopSignal != Signal.KILL && cluster.random.nextBoolean()) {
                jvm.park(grace.toNanos() / 2);
            }
            endRanks();
            return Outcome.of(expired ? Cause.STOPPED : Cause.SUCCESS, "");
        }

        private void endRanks() {
            cluster.ranksEnd(ranksOf, host);
            ranksOf = 0;
        }

        @Override
        public void stop(int signal) {
            stopSignal = signal;
            if (ranksOf != 0) {
                jvm.unpark(worker);
            }
            Attempt stopped = process;
            if (stopped != null) {
                cluster.signals.add(signal);
                Duration reaction = cluster.random.nextInt(3) == 0 ? grace : Duration.ofMillis(100);
                int status = signal == Signal.USR1 ? ExitStatus.OUT_OF_TIME : 0;
                cluster.time.in(
                        signal == Signal.KILL ? Duration.ZERO : reaction,
                        () -> end(stopped, Given.outcome(Cause.STOPPED, status, null, 1)));
            }
        }

        @Override
        public void reset() {
            stopSignal = 0;
        }

        private void end(Attempt attempt, Outcome how) {
            if (attempt != null && attempt == process) {
                cluster.processEnds(attempt);
                process = null;
                outcome = how;
                jvm.unpark(worker);
            }
        }
    }
}
