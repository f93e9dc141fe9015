package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import taskfarm.batch.BatchState;
import taskfarm.client.Allocations;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.master.Master;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Signal;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.HeartbeatMonitor;
import taskfarm.schedule.AllocationNeed;
import taskfarm.schedule.Policy;
import taskfarm.state.RunState;

/**
 * What a master of {@code --allocations} does about the submission's batch jobs. It holds, releases and removes the queued
 * ones as the planner needs them, gives back those that have died, and ends the submission.
 */
public final class AllocationKeeper {
    /** The master's option that gives the number of the claim that it is to try for. */
    public static final String OPTION = "--as-master";

    private static final Duration PERIOD = Duration.ofSeconds(1);

    /** Between two stages of a pipeline, no job may be ready for a moment. That is not worth asking the batch system for. */
    private static final int LOOKS_BEFORE_HOLDING = 5;

    private static final int LOOKS_AFTER_A_REFUSAL = 30;
    private static final Duration SHORTEST_ABSENCE = Duration.ofSeconds(30);
    private static final Duration LEAVING = Duration.ofSeconds(10);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final SubmittedJob job;
    private final SubmissionFiles files;
    private final Allocations allocations;
    private final Notices notices;
    private final Duration patience;
    private final long looksWithoutAgents;
    private final Map<Integer, Integer> absences = new HashMap<>();
    private final Set<Integer> removedLanes = new HashSet<>();
    private AllocationNeed lastNeed = AllocationNeed.NOW;
    private int looksAlike;
    private int pause;
    private boolean hasComplained;
    private boolean hasObeyedEnd;
    private boolean hasEndedRun;
    private boolean closed;

    /** What one step of the master has found. */
    private record Look(AllocationNeed need, Set<Integer> withAgents, int fruitless) {}

    public AllocationKeeper(SubmittedJob job, Duration hostTimeout, Map<String, String> environment, Notices notices) {
        this.job = job;
        this.files = job.files();
        this.allocations = new Allocations(files, job.submission(), environment);
        this.notices = notices;
        this.patience = HeartbeatMonitor.takeover(hostTimeout);
        this.looksWithoutAgents = Collections.max(List.of(hostTimeout, SHORTEST_ABSENCE))
                .plus(LEAVING)
                .dividedBy(PERIOD);
    }

    /** Call it before the master's first step, so that a run that was cancelled between two masters starts no job. */
    public void start(Master master, RunState state, Map<String, String> environment) {
        obeyEnd(master);
        Optional<ProcessHandle> parent = ProcessHandle.current().parent();
        Threads.start("allocations", () -> {
            Allocations own = new Allocations(files, job.submission(), environment);
            if (!getsNoAnswer(own)) {
                master.handOverIfCutOff(() -> isCutOff(own));
            }
            while (true) {
                Threads.pause(PERIOD);
                if (parent.filter(ProcessHandle::isAlive).isEmpty()) {
                    master.halt(Signal.TERM, true);
                }
                master.carryOut((planner, now) -> new Look(
                                planner.allocationNeed(),
                                master.allocationsWithAgents(),
                                state.roster().fruitlessAllocations()))
                        .join()
                        .ifPresent(look -> tend(master, look));
            }
        });
    }

    /** Call it before the lease is given up, so that no standby starts a master for a run that is over. */
    public synchronized void afterRun(int status, RunState state, Policy policy) {
        closed = true;
        if (state.finished() == null) {
            return;
        }
        hasEndedRun = true;
        boolean cutShort = SubmittedJob.wasCutShort(status, state, policy);
        if (state.isDrained() && cutShort) {
            files.end(status, "it was drained");
        } else if (!cutShort && (!policy.stay() || state.isDrained())) {
            files.end(status, "");
        } else {
            endIfFruitless(state.roster().fruitlessAllocations());
        }
    }

    /** The first master has found a mistake that every other would find too. */
    public void refuse(UserError mistake) {
        files.end(ExitStatus.USAGE, String.valueOf(mistake.getMessage()));
        hasEndedRun = true;
    }

    /** Where this master has ended the submission, leaves none of its other batch jobs queued or running. */
    public synchronized void clearQueue() {
        closed = true;
        if (!hasEndedRun
                || files.end().isEmpty()
                || !allocations.removeQueued(
                        position -> !removedLanes.contains(job.submission().laneOf(position)), notices)) {
            return;
        }
        long deadline = System.nanoTime() + LEAVING.toNanos();
        while (!others().isEmpty() && System.nanoTime() < deadline) {
            Threads.pause(LOOK_AGAIN);
        }
        others().forEach(position -> allocations.cancel(position, notices));
    }

    /** Without a network, the batch system's commands may keep trying for longer than the agents keep their jobs. */
    private boolean isCutOff(Allocations own) {
        return CompletableFuture.supplyAsync(() -> getsNoAnswer(own), question -> Threads.start("ask-batch", question))
                .completeOnTimeout(true, patience.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private boolean getsNoAnswer(Allocations own) {
        return own.freshState(job.position()) instanceof BatchState.Unknown;
    }

    private List<Integer> others() {
        return allocations.unfinished().stream()
                .filter(position -> position != job.position() && !allocations.hasEnded(position))
                .toList();
    }

    private synchronized void tend(Master master, Look look) {
        looksAlike = look.need() == lastNeed ? looksAlike + 1 : 0;
        lastNeed = look.need();
        if (closed) {
            return;
        }
        try {
            endIfFruitless(look.fruitless());
            obeyEnd(master);
            giveBackDead(look.withAgents());
            if (IntStream.rangeClosed(1, job.submission().lanes())
                    .allMatch(lane -> removedLanes.contains(lane)
                            || allocations.toComeInLaneOf(lane).isEmpty())) {
                var unused = master.carryOut((planner, now) -> {
                    planner.expectNoAllocations();
                    return true;
                });
            }
            if (--pause <= 0 && (lastNeed == AllocationNeed.NOW || looksAlike >= LOOKS_BEFORE_HOLDING)) {
                fitQueue();
            }
        } catch (FarmError unreadable) {
            complain(String.valueOf(unreadable.getMessage()));
        }
    }

    /** Whoever ends the submission, its master stops: at once where it was cancelled, and else when the running jobs have ended. */
    private void obeyEnd(Master master) {
        End end = hasObeyedEnd || !files.hasEnded() ? null : files.end().orElse(null);
        if (end == null) {
            return;
        }
        hasObeyedEnd = true;
        notices.note(end.reason().isEmpty() ? "the submission has ended" : end.reason());
        var unused = master.carryOut((planner, now) -> {
            if (end.status() < ExitStatus.ofSignal(0)) {
                planner.drain(now);
            } else {
                planner.halt(Signal.TERM, false, now);
            }
            return true;
        });
    }

    private void endIfFruitless(int allocationsInARow) {
        if (allocationsInARow > job.submission().allocations()) {
            files.end(
                    ExitStatus.OUT_OF_TIME,
                    "the run stopped, as no job succeeded or saved a checkpoint while " + allocationsInARow
                            + " allocations ended; give a longer --walltime, or the jobs a checkpoint=");
        }
    }

    /** SLURM keeps a job whose first node has died running, and charges for it, and its lane waits until its time is up. */
    private void giveBackDead(Set<Integer> withAgents) {
        List<Integer> absent = new ArrayList<>(others());
        absent.removeAll(withAgents);
        absences.keySet().retainAll(absent);
        for (int position : absent) {
            int looks = absences.merge(position, 1, Integer::sum);
            // A batch job that is suspended, or has started again, has a reason for its absence.
            if (looks % LOOKS_AFTER_A_REFUSAL == 0 || looks >= looksWithoutAgents) {
                int starts = Objects.requireNonNull(allocations.started().get(position))
                        .starts();
                boolean runsOn = starts > 0 && allocations.freshState(position).equals(new BatchState.Running(starts));
                if (runsOn && looks >= looksWithoutAgents) {
                    notices.note("allocation " + position + " has no agent left; giving it back");
                    allocations.cancel(position, notices);
                }
                absences.put(position, runsOn && looks < looksWithoutAgents ? looks : 0);
            }
        }
    }

    /** The master's own lane is never held, so the run goes on even if this allocation dies as the only one. */
    private void fitQueue() {
        Submission submission = job.submission();
        Set<Integer> runningLanes =
                allocations.unfinished().stream().map(submission::laneOf).collect(Collectors.toSet());
        Set<Integer> held = files.held();
        Set<Integer> toHold = new HashSet<>();
        for (int lane = 1; lane <= submission.allocations() && lastNeed != AllocationNeed.NOW; lane++) {
            if (lane == submission.laneOf(job.position()) || removedLanes.contains(lane)) {
                continue;
            }
            if (lastNeed == AllocationNeed.NEVER && !runningLanes.contains(lane)) {
                remove(lane);
            } else {
                nextToHold(lane, held).ifPresent(toHold::add);
            }
        }
        complain(allocations.hold(toHold));
    }

    private void remove(int lane) {
        if (allocations.removeQueued(position -> job.submission().laneOf(position) == lane, Notices.IGNORED)) {
            removedLanes.add(lane);
        } else {
            complain("it doesn't remove them");
        }
    }

    private OptionalInt nextToHold(int lane, Set<Integer> held) {
        for (int position : allocations.toComeInLaneOf(lane)) {
            BatchState state = held.contains(position) ? new BatchState.Queued("") : allocations.state(position);
            if (state instanceof BatchState.Unknown unknown) {
                complain(unknown.why());
            }
            if (!(state instanceof BatchState.Ended)) {
                // A hold that the user has made is the user's to lift, and LSF would suspend a job that has just
                // started.
                boolean mayHold = held.contains(position)
                        || (state instanceof BatchState.Queued queued
                                && !queued.reason().startsWith("JobHeld")
                                && allocations.freshState(position) instanceof BatchState.Queued);
                return mayHold ? OptionalInt.of(position) : OptionalInt.empty();
            }
        }
        return OptionalInt.empty();
    }

    private void complain(String complaint) {
        if (complaint.isEmpty()) {
            return;
        }
        pause = LOOKS_AFTER_A_REFUSAL;
        if (!hasComplained) {
            hasComplained = true;
            notices.warn("can't have the batch system hold, release or remove the queued allocations from here ("
                    + complaint + "); one that starts with nothing to do ends after a minute");
        }
    }
}
