package taskfarm.schedule;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.os.ExitStatus;

/** Counts failed jobs against the failure policy. A failure can be withdrawn, so they are kept and not just counted. */
final class FailureLimit {
    private final boolean stops;
    private final int limit;
    private final Map<Integer, Failure> bySerial = new LinkedHashMap<>();
    private @Nullable Failure decisive;

    FailureLimit(Policy policy) {
        this.stops = policy.onFailure() == Policy.OnFailure.STOP && !policy.stay();
        this.limit = stops ? 1 : policy.onFailure() == Policy.OnFailure.DRAIN ? Math.max(1, policy.maxFailures()) : 0;
    }

    void add(Job job, Outcome outcome, long countsFrom) {
        if (limit > 0) {
            bySerial.put(job.serial(), new Failure(job.line(), RunResult.statusOf(outcome), countsFrom));
        }
    }

    void withdraw(int serial) {
        if (bySerial.remove(serial) != null) {
            decisive = null;
        }
    }

    /** Whether the limit is reached. Failures that may still be withdrawn count, so that nothing starts meanwhile. */
    boolean blocksStarts() {
        return limit > 0 && bySerial.size() >= limit;
    }

    /** Returns true once, at the moment when the running jobs must be stopped. */
    boolean update(long now) {
        if (decisive != null || !blocksStarts()) {
            return false;
        }
        int counted = 0;
        for (Failure failure : bySerial.values()) {
            if (failure.countsFrom() <= now && ++counted == limit) {
                decisive = failure;
                return stops;
            }
        }
        return false;
    }

    boolean hasStoppedRun() {
        return stops && decisive != null;
    }

    /** Null until the limit is reached. */
    @Nullable
    RunResult result(boolean jobsLeft) {
        if (decisive == null) {
            return null;
        } else if (stops) {
            return new RunResult(decisive.status(), false, "the job on line " + decisive.line() + " failed");
        }
        String reason = "--max-failures " + limit + " was reached";
        return new RunResult(ExitStatus.JOBS_FAILED, !jobsLeft, jobsLeft ? reason : "");
    }

    private record Failure(int line, int status, long countsFrom) {}
}
