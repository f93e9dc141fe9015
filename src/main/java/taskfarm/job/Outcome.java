package taskfarm.job;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended. What was not measured is null.
 *
 * @param reason one line on what went wrong and what to do; empty for a success
 * @param stderrTail the last lines, kept only where the attempt failed; the same for {@code stdoutTail}
 * @param warning what the user should know even of a success, such as leftovers that were killed
 * @param saw digests of what a success depended on. An agent gives one for each {@code input=}, and the master completes them; see {@code state.DependencyGraph}
 * @param log null unless the output went into a pack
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
        String warning,
        List<Long> saw,
        @Nullable PackedLog log) {
    /** How the warnings start that {@code --strict} makes failures of. Journals store them. */
    public static final String LEFTOVERS_KILLED = "killed what the job left running";

    public static final String LEFTOVER_FAILED = "a process that the job left running has failed";
    public static final String PIPE_FAILED = "a command before the end of a pipe has failed";

    public Outcome(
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
        this(cause, exit, signal, wall, cpu, maxRssKb, reason, stderrTail, stdoutTail, warning, List.of(), null);
    }

    /** Whether a success with this warning would be a failure under {@code --strict}. */
    public static boolean failsIfStrict(String warning) {
        return warning.startsWith(LEFTOVERS_KILLED)
                || warning.startsWith(LEFTOVER_FAILED)
                || warning.startsWith(PIPE_FAILED);
    }

    /** An outcome without measurements. */
    public static Outcome of(Cause cause, String reason) {
        return new Outcome(cause, null, null, null, null, null, reason, "", "", "");
    }

    /** The same measurements under another cause. */
    public Outcome as(Cause newCause, String newReason) {
        return new Outcome(
                newCause,
                exit,
                signal,
                wall,
                cpu,
                maxRssKb,
                newReason,
                stderrTail,
                stdoutTail,
                warning,
                List.of(),
                log);
    }

    public Outcome withTails(String stderr, String stdout) {
        return new Outcome(cause, exit, signal, wall, cpu, maxRssKb, reason, stderr, stdout, warning, saw, log);
    }

    public Outcome withWarning(String text) {
        return new Outcome(cause, exit, signal, wall, cpu, maxRssKb, reason, stderrTail, stdoutTail, text, saw, log);
    }

    public Outcome having(List<Long> digests) {
        return new Outcome(
                cause, exit, signal, wall, cpu, maxRssKb, reason, stderrTail, stdoutTail, warning, digests, log);
    }

    public Outcome loggedIn(PackedLog place) {
        return new Outcome(
                cause, exit, signal, wall, cpu, maxRssKb, reason, stderrTail, stdoutTail, warning, saw, place);
    }

    public State state() {
        return cause.state();
    }
}
