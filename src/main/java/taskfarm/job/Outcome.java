package taskfarm.job;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended. What was not measured is null.
 *
 * @param reason one line on what went wrong and what to do; empty for a success
 * @param stderrTail the last lines, kept only where the attempt failed; the same for {@code stdoutTail}
 * @param warning what the user should know even of a success, such as leftovers that were killed
 */
public record Outcome(
        Cause cause,
        @Nullable Integer exit,
        @Nullable Integer signal,
        @Nullable Duration wall,
        @Nullable Duration cpu,
        @Nullable Long maxRssKb,
        String reason,
        String stderrTail,
        String stdoutTail,
        String warning) {

    /** An outcome without measurements. */
    public static Outcome of(Cause cause, String reason) {
        return new Outcome(cause, null, null, null, null, null, reason, "", "", "");
    }

    /** The same measurements under another cause. */
    public Outcome as(Cause newCause, String newReason) {
        return new Outcome(newCause, exit, signal, wall, cpu, maxRssKb, newReason, stderrTail, stdoutTail, warning);
    }

    public Outcome withTails(String stderr, String stdout) {
        return new Outcome(cause, exit, signal, wall, cpu, maxRssKb, reason, stderr, stdout, warning);
    }

    public State state() {
        return cause.state();
    }
}
