package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Build;
import taskfarm.job.Event;
import taskfarm.job.Host;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/**
 * Decides what runs where, and when the run is over. The master tells it what has happened, then calls {@link #step} and
 * asks for the {@link #ending}. Everything that it decides goes through {@link Decisions}.
 */
public final class Planner {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final Fleet fleet = new Fleet();
    private final Admission admission;
    private final Dispatcher dispatcher;
    private final Settlement settlement;
    private final Walltime walltime;
    private final WaitReasons waits;
    private final Conclusion conclusion;
    private int haltSignal;
    private boolean haltedAtEnd;
    private boolean dispatched;
    /** The run doesn't end before, or a resume could start jobs that a lost host is still running. */
    private long fencedUntil;

    /**
     * Takes every listed job that has not succeeded. Those that had ended get their retries afresh.
     *
     * @param state with this master's {@link Event.Began} and its list applied
     */
    public Planner(RunState state, Policy policy, Decisions decisions) {
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        List<Build> builds = Objects.requireNonNull(state.began()).recipe().builds();
        Backlog backlog = new Backlog(builds, policy.coresPerWorker());
        admission = new Admission(state, policy, decisions, fleet, backlog);
        dispatcher = new Dispatcher(state, decisions, builds, fleet, backlog);
        settlement = new Settlement(state, policy, decisions, admission, dispatcher);
        walltime = new Walltime(fleet, dispatcher);
        waits = new WaitReasons(fleet, backlog, admission, dispatcher.timeLeft);
        conclusion = new Conclusion(state, policy, fleet, backlog, admission);
        List<JobRecord> timed = new ArrayList<>();
        for (JobRecord record : state.unfinished()) {
            if (record.job.needs().time() == null) {
                take(record);
            } else {
                timed.add(record);
            }
        }
        for (JobRecord record : Backlog.longestFirst(timed)) {
            take(record);
        }
    }

    /**
     * Returns the number of the first of these workers. The same {@code hostId} again adds workers to that host, whose
     * memory and GPUs count once.
     */
    public int join(int hostId, Host host, int workers, Instant now) {
        Event.Joined joined = new Event.Joined(now, hostId, host, fleet.nextWorker(), workers);
        decisions.record(joined);
        walltime.watch(fleet.join(joined, state.experience().host(host.name()), policy));
        hostsChanged();
        return joined.firstWorker();
    }

    /** From now on a job that no host can ever take is refused, except under {@code --stay}. */
    public void allHostsReported(Instant now) {
        admission.allHostsReported();
        dispatched = false;
    }

    /** An unknown or late id is ignored. */
    public void ended(long attemptId, Outcome outcome, Instant now) {
        Running running = dispatcher.finish(attemptId);
        if (running != null) {
            settlement.reported(running, outcome, now);
            dispatched = false;
        }
    }

    /** The host's jobs start elsewhere once the fence has passed, by when it has surely stopped them. */
    public void lost(int hostId, String reason, Duration fence, Instant now) {
        Member member = fleet.find(hostId);
        if (member == null) {
            return;
        }
        long millis = now.toEpochMilli();
        fleet.close(member, millis);
        if (member.ranOut && !member.doomed) {
            member.doomed = true;
            settlement.revoke(member, millis);
        }
        for (Running running : member.running()) {
            dispatcher.finish(running.attempt.id());
            settlement.lost(running, reason, fence, now);
            fencedUntil = Math.max(fencedUntil, millis + fence.toMillis());
        }
        fleet.remove(member);
        decisions.record(new Event.Left(now, hostId, reason));
        hostsChanged();
    }

    /** The host's allocation has another end, or none. That is too late for a host whose jobs were told to stop. */
    public void moveEnd(int hostId, @Nullable Instant end) {
        Member member = fleet.find(hostId);
        if (member != null && member.open) {
            member.deadline = member.deadline.movedTo(end, policy.grace());
            walltime.reconsider();
            dispatcher.wakeAll();
        }
    }

    /** When the end of an allocation next stops jobs, in epoch milliseconds; {@link Long#MAX_VALUE} for never. */
    public long nextDeadline() {
        return walltime.nextDue();
    }

    /** A line was added to the live run. */
    public void add(Job job) {
        JobRecord known = state.find(job.serial());
        boolean taken = known != null && known.listed;
        if (!taken) {
            decisions.record(new Event.Listed(job));
            take(Objects.requireNonNull(state.find(job.serial())));
            dispatcher.wakeAll();
            dispatched = false;
        }
    }

    /** False once a signal or the failure policy bars any further start. */
    public boolean startsJobs() {
        return haltSignal == 0 && !settlement.failures.barsStarts();
    }

    /** Starts nothing more and stops what runs; a second call kills it. */
    public void halt(int signal, boolean fromBatchSystem, Instant now) {
        boolean again = haltSignal != 0;
        haltSignal = again ? haltSignal : signal;
        if (fromBatchSystem) {
            haltedAtEnd |= !again && fleet.isEndNear(now.toEpochMilli());
            settlement.revoke(null, now.toEpochMilli());
        }
        for (Member member : fleet.up()) {
            member.doomed |= fromBatchSystem;
            if (again) {
                dispatcher.kill(member);
            } else {
                dispatcher.stop(member);
            }
        }
    }

    /** The host's agent got a batch system's TERM: its latest results are withdrawn, and it gets no more jobs. */
    public void hostHalted(int hostId, Instant now) {
        Member member = fleet.find(hostId);
        if (member == null) {
            return;
        }
        long millis = now.toEpochMilli();
        member.doomed = true;
        fleet.close(member, millis);
        settlement.revoke(member, millis);
        settlement.recent.expectSignal(millis);
        dispatcher.stop(member);
        hostsChanged();
    }

    /** To be called after each batch of inputs, and at least every 250 ms. */
    public void step(Instant now) {
        long millis = now.toEpochMilli();
        settlement.recent.watched(millis);
        if (walltime.update(millis)) {
            hostsChanged();
        }
        if (settlement.failures.update(millis)) {
            for (Member member : fleet.up()) {
                dispatcher.stop(member);
            }
        }
        if (!startsJobs()) {
            return;
        }
        if (admission.update(millis)) {
            dispatcher.wakeAll();
        }
        dispatcher.dispatch(now);
        waits.update(decisions, millis);
        dispatched = dispatcher.isIdle() && !fleet.isAnyPaused(millis);
    }

    /** How much longer a lost host may still be running jobs. */
public Duration fenceLeft(Instant now) {
return Duration.ofMillis(Math.max(0, fencedUntil - now.toEpochMilli()));
}

/** Null until nothing runs and nothing more will. */
    public @Nullable Ending ending(Instant now) {
        long millis = now.toEpochMilli();
        if (!dispatcher.isIdle() || millis < fencedUntil) {
            return null;
        } else if (haltSignal != 0) {
            return conclusion.ofSignal(haltSignal, haltedAtEnd);
        } else if (settlement.recent.lingers(millis)) {
            return null;
        } else if (settlement.failures.barsStarts()) {
            settlement.failures.update(millis);
            return settlement.failures.ending(conclusion.jobsLeft() > 0);
        }
        return conclusion.ofList(dispatched);
    }

    private void take(JobRecord record) {
        if (record.state == State.SUCCEEDED) {
            return;
        }
        if (record.state != State.PENDING) {
            decisions.record(new Event.Reopened(record.job.serial()));
        }
        admission.admit(record);
    }

    private void hostsChanged() {
        admission.hostsChanged();
        dispatched = false;
    }
}
