package taskfarm.state;

import taskfarm.job.Cause;

/** Counts of attempts: those of one host, of one build on a host, or of the whole run. */
public final class AttemptCounts {
    long started;
    long successes;
    long failures;
    int running;
    /** Failures since the last success. */
    int streak;

    /** Whether this cause may be the fault of the host or the build. Exceeding {@code mem=} is the job's own fault. */
    public static boolean countsAsFailure(Cause cause) {
        return switch (cause) {
            case EXIT, SIGNAL, CANNOT_START, MISSING_OUTPUT, TIMEOUT, NO_DIRECTORY -> true;
            default -> false;
        };
    }

    public long successes() {
        return successes;
    }

    public int running() {
        return running;
    }

    public int streak() {
        return streak;
    }

    void start() {
        started++;
        running++;
    }

    void end(Cause cause) {
        running = Math.max(0, running - 1);
        if (cause == Cause.SUCCESS) {
            successes++;
            streak = 0;
        } else if (countsAsFailure(cause)) {
            failures++;
            streak++;
        }
    }

    void walk(Image image) {
        started = image.of(started);
        successes = image.of(successes);
        failures = image.of(failures);
        running = image.of(running);
        streak = image.of(streak);
    }
}
