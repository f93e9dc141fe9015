package taskfarm.schedule;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Cause;
import taskfarm.job.ExitStatus;
import taskfarm.job.Job;
import taskfarm.job.Outcome;

/** Counts failed jobs against the failure policy. A failure can be withdrawn, so they are kept and not just counted. */
final class FailureLimit {
    private final boolean stops;
    private final int limit;
    private final Map<Integer, Failure> bySerial = new LinkedHashMap<>();
    private @Nullable Failure decisive;

    FailureLimit(Policy policy) {
        boolean goesOn = policy.stay() && policy.onFailure() == Policy.OnFailure.STOP;
        this.stops = policy.onFailure() == Policy.OnFailure.STOP && !goesOn;
        this.limit = stops ? 1 : policy.onFailure() == Policy.OnFailure.DRAIN ? Math.max(1, policy.maxFailures()) : 0;
    }

    /** The status of a run that this outcome ends. The farm's own statuses must keep their meanings. */
    static int status(Outcome outcome) {
        Integer own = null;
        if (outcome.cause() == Cause.TIMEOUT) {
            own = ExitStatus.TIMEOUT;
        } else if (outcome.cause() == Cause.SIGNAL && outcome.signal() != null) {
            own = ExitStatus.ofSignal(outcome.signal());
        } else if (outcome.cause() == Cause.EXIT || outcome.cause() == Cause.CANNOT_START) {
            own = outcome.exit();
        }
        boolean taken = own == null
                || own == ExitStatus.OK
                || own == ExitStatus.USAGE
                || own == ExitStatus.FARM_FAILED
                || own == ExitStatus.OUT_OF_TIME;
        return own == null || taken ? ExitStatus.JOBS_FAILED : own;
    }

    void add(Job job, Outcome outcome, long countsFrom) {
        if (limit > 0) {
            bySerial.put(job.serial(), new Failure(job.line(), status(outcome), countsFrom));
        }
    }

    void withdraw(int serial) {
        if (bySerial.remove(serial) != null) {
            decisive = null;
        }
    }

    /** Nothing starts from the moment of the failure, even while it may still be withdrawn. */
    boolean barsStarts() {
        return limit > 0 && bySerial.size() >= limit;
    }

    /** Returns true when the running jobs are to be stopped, once. */
    boolean update(long now) {
        if (decisive != null || !barsStarts()) {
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

    /** Null until the limit is reached. */
    @Nullable
    Ending ending(boolean jobsLeft) {
        if (decisive == null) {
            return null;
        } else if (stops) {
            return new Ending(decisive.status(), false, "the job on line " + decisive.line() + " failed");
        }
        String reason = "--max-failures " + limit + " was reached";
        return new Ending(ExitStatus.JOBS_FAILED, !jobsLeft, jobsLeft ? reason : "");
    }

    private record Failure(int line, int status, long countsFrom) {}
}
