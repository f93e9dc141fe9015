package taskfarm.schedule;

import java.time.Duration;
import java.time.Instant;
import java.util.*;
import org.jspecify.annotations.Nullable;
import taskfarm.job.*;

/** Decides what runs where, and when the run is over. */
public final class Planner {
    private final RunState state;
    private final Policy policy;
    private final Decisions decisions;
    private final ArrayDeque<JobRecord> queue = new ArrayDeque<>();
    private final TreeMap<Integer, Integer> free = new TreeMap<>();
    private final Map<Integer, Integer> hostOfWorker = new HashMap<>();
    private final Map<Integer, Host> hosts = new HashMap<>();
    private final Map<Long, Attempt> running = new LinkedHashMap<>();
    private int nextWorker = 1;
    private int failed;
    private boolean stopping;
    private boolean reported;
    private @Nullable Ending early;

    public Planner(RunState state, Policy policy, Decisions decisions) {
        this.state = state;
        this.policy = policy;
        this.decisions = decisions;
        for (JobRecord record : state.inFileOrder()) {
            if (record.state != State.SUCCEEDED) {
                if (record.state != State.PENDING) {
                    decisions.record(new Event.Reopened(record.job.serial()));
                }
                queue.add(record);
            }
        }
    }

    public int join(int hostId, Host host, int workers, Instant now) {
        int first = nextWorker;
        decisions.record(new Event.Joined(now, hostId, host, first, workers));
        hosts.put(hostId, host);
        for (; nextWorker < first + workers; nextWorker++) {
            free.put(nextWorker, hostId);
            hostOfWorker.put(nextWorker, hostId);
        }
        return first;
    }

    public void allHostsReported(Instant now) {
        reported = true;
    }

    public void ended(long attemptId, Outcome outcome, Instant now) {
        Attempt attempt = running.remove(attemptId);
        if (attempt == null) {
            return;
        }
        JobRecord record = Objects.requireNonNull(state.find(attempt.serial()));
        Event.Verdict verdict = outcome.state() == State.INTERRUPTED
                ? Event.Verdict.EXCUSED
                : outcome.state().isFailure() && record.setbacks.charged() < policy.retries()
                        ? Event.Verdict.RETRY
                        : Event.Verdict.FINAL;
        decisions.record(new Event.Ended(now, attempt, outcome, verdict));
        free.put(attempt.worker(), hostOfWorker.get(attempt.worker()));
        if (verdict != Event.Verdict.FINAL) {
            queue.addFirst(record);
        } else if (outcome.state().isFailure() && early == null) {
            failed++;
            if (policy.onFailure() == Policy.OnFailure.STOP) {
                early = new Ending(status(outcome), false, "a job failed");
                stopAll(Signal.TERM);
            } else if (policy.onFailure() == Policy.OnFailure.DRAIN && failed >= policy.maxFailures()) {
                early = new Ending(1, false, Units.count(failed, "job") + " failed");
            }
        }
    }

    public void lost(int hostId, String reason, Duration fence, Instant now) {
        for (Attempt attempt : List.copyOf(running.values())) {
            if (Objects.equals(hostOfWorker.get(attempt.worker()), hostId)) {
                ended(attempt.id(), Outcome.of(Cause.HOST_LOST, reason), now);
            }
        }
        hostHalted(hostId, now);
        hosts.remove(hostId);
        decisions.record(new Event.Left(now, hostId, reason));
    }

    public void add(Job job) {
        decisions.record(new Event.Listed(job));
        queue.add(Objects.requireNonNull(state.find(job.serial())));
    }

    public void halt(int signal, boolean fromBatchSystem, Instant now) {
        if (early == null) {
            early = new Ending(ExitStatus.ofSignal(signal), false, "stopped by SIG" + Signal.name(signal));
        }
        stopAll(stopping ? Signal.KILL : Signal.TERM);
    }

    public void hostHalted(int hostId, Instant now) {
        free.values().removeIf(id -> id == hostId);
    }

    public void step(Instant now) {
        while (early == null && !queue.isEmpty() && !free.isEmpty()) {
            JobRecord record = queue.remove();
            Map.Entry<Integer, Integer> worker = free.pollFirstEntry();
            Needs needs = record.job.needs();
            String host = Objects.requireNonNull(hosts.get(worker.getValue())).name();
            Attempt attempt = new Attempt(state.lastAttemptId() + 1, record.job.serial(), record.attempts + 1,
                    worker.getKey(), host, Build.DEFAULT, needs.cores(), needs.memory(), List.of(), List.of(), false, now);
            running.put(attempt.id(), attempt);
            decisions.record(new Event.Started(attempt));
        }
    }

    public @Nullable Ending ending(Instant now) {
        if (!running.isEmpty()) {
            return null;
        } else if (early != null || policy.stay()) {
            return early;
        } else if (!queue.isEmpty()) {
            return reported && hosts.isEmpty() ? new Ending(ExitStatus.FARM_FAILED, false, "every host was lost") : null;
        }
        boolean fine = state.count(State.SUCCEEDED) == state.jobs() || policy.onFailure() == Policy.OnFailure.IGNORE;
        return new Ending(fine ? 0 : 1, true, "");
    }

    private void stopAll(int signal) {
        stopping = true;
        for (Attempt attempt : List.copyOf(running.values())) {
            decisions.stop(attempt, signal);
        }
    }

    private static int status(Outcome outcome) {
        int status = switch (outcome.cause()) {
            case TIMEOUT -> ExitStatus.TIMEOUT;
            case SIGNAL -> outcome.signal() == null ? 1 : ExitStatus.ofSignal(outcome.signal());
            case EXIT, CANNOT_START -> outcome.exit() == null ? 1 : outcome.exit();
            default -> 1;
        };
        return status == 0 || status == 2 || status == 70 || status == 75 ? 1 : status;
    }
}
