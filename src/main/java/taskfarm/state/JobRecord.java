package taskfarm.state;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Job;
import taskfarm.job.Needs;
import taskfarm.job.Outcome;
import taskfarm.job.State;

/** A job and its latest attempt. There can be ten million, so it holds numbers and shared strings, not objects. */
public final class JobRecord {
    private static final int UNKNOWN = -1;
    private static final List<Stage> STAGES = Transition.stages();
    private static final List<@Nullable Cause> CAUSES =
            Arrays.asList(Arrays.copyOf(Cause.values(), Cause.values().length + 1));

    Job job;
    Stage stage = Transition.REOPEN.to;
    boolean listed = true;
    boolean selected;
    int retryRank;
    int attempts;
    long lastAttemptId;
    private String hosts = "";
    String build = "";
    RetryState retries = RetryState.NONE;
    FailureGroups.@Nullable Group failure;
    private @Nullable Cause cause;
    private String reason = "";
    private String warning = "";
    private short exit = UNKNOWN;
    private byte signal = UNKNOWN;
    private boolean keptStderr;
    private char cores;
    private long startMillis;
    private long wallMicros = UNKNOWN;
    private long cpuMicros = UNKNOWN;
    private long maxRssKb = UNKNOWN;

    public JobRecord(Job job) {
        this.job = job;
    }

    public Job job() {
        return job;
    }

    public Stage stage() {
        return stage;
    }

    /** The stage as users see it. */
    public State state() {
        if (stage instanceof Stage.Ready ready) {
            return ready.interrupted() ? State.INTERRUPTED : State.PENDING;
        }
        return hasResult() && cause != null ? cause.state() : State.RUNNING;
    }

    public boolean hasResult() {
        return stage instanceof Stage.Ended || stage instanceof Stage.Settled;
    }

    /** Whether its attempt is being stopped because the user cancelled it. */
    public boolean isBeingCancelled() {
        return stage instanceof Stage.Stopping stopping && stopping.cancelled();
    }

    /** Above 0 from a {@code retry} until the job starts; a later request gives a higher number. */
    public int retryRank() {
        return retryRank;
    }

    /** When the latest attempt began; null before the first. */
    public @Nullable Instant started() {
        return attempts == 0 ? null : Instant.ofEpochMilli(startMillis);
    }

    /** The cores that the latest attempt took, or each of its ranks; 0 before the first. */
    public int cores() {
        return cores;
    }

    /** The cores of all its ranks, or those that it asks for before its first attempt. */
    public long allCores() {
        return attempts == 0
                ? job.needs().allCores()
                : (long) cores * Math.max(1, job.needs().ranks());
    }

    /** Whether the journal holds any stderr of the latest attempt. */
    public boolean hasKeptStderr() {
        return keptStderr;
    }

    /** Why the latest attempt didn't succeed; empty where it did, or hasn't ended. */
    public String reason() {
        return cause == null ? "" : reason;
    }

    public RetryState retries() {
        return retries;
    }

    /** False once its line has left the job file. */
    public boolean listed() {
        return listed;
    }

    public int attempts() {
        return attempts;
    }

    /** 0 before the first attempt. */
    public long lastAttemptId() {
        return lastAttemptId;
    }

    /** Where the latest attempt's own process ran; empty before the first. */
    public String host() {
        int comma = hosts.indexOf(',');
        return comma < 0 ? hosts : hosts.substring(0, comma);
    }

    /** As {@link Attempt#hosts}. */
    public String hosts() {
        return hosts;
    }

    /** Empty before the first attempt. */
    public String build() {
        return build;
    }

    /** How the latest attempt ended, less its output; null while it runs, and before the first. */
    public @Nullable Outcome outcome() {
        if (cause == null) {
            return null;
        }
        return new Outcome(
                cause,
                exit == UNKNOWN ? null : Integer.valueOf(exit),
                signal == UNKNOWN ? null : Integer.valueOf(signal),
                wallMicros == UNKNOWN ? null : Duration.of(wallMicros, ChronoUnit.MICROS),
                cpuMicros == UNKNOWN ? null : Duration.of(cpuMicros, ChronoUnit.MICROS),
                maxRssKb == UNKNOWN ? null : Long.valueOf(maxRssKb),
                reason,
                "",
                "",
                warning);
    }

    /** The warning that puts its success in doubt; empty where there is none, or the job has not succeeded. */
    public String successWarning() {
        return state() == State.SUCCEEDED ? warning : "";
    }

    /** Swaps the reason for an equal, shared string, so that a million like failures don't each keep a copy. */
    void shareReason(String shared) {
        if (shared.equals(reason)) {
            reason = shared;
        }
    }

    void start(Attempt attempt, String hostName, String buildName) {
        hosts = attempt.parts().size() > 1 ? attempt.hosts() : hostName;
        build = buildName;
        attempts = Math.max(attempts, attempt.number());
        lastAttemptId = attempt.id();
        cause = null;
        retryRank = 0;
        keptStderr = false;
        startMillis = attempt.start().toEpochMilli();
        cores = (char) Math.min(Character.MAX_VALUE, Math.max(1, attempt.cores()));
    }

    void forgetOutcome() {
        cause = null;
    }

    void end(Outcome outcome) {
        cause = outcome.cause();
        reason = outcome.reason();
        keptStderr |= !outcome.stderrTail().isEmpty();
        warning = outcome.warning().isEmpty() ? "" : outcome.warning().intern();
        exit = outcome.exit() == null ? UNKNOWN : outcome.exit().shortValue();
        signal = outcome.signal() == null ? UNKNOWN : outcome.signal().byteValue();
        wallMicros = micros(outcome.wall());
        cpuMicros = micros(outcome.cpu());
        maxRssKb = outcome.maxRssKb() == null ? UNKNOWN : outcome.maxRssKb();
    }

    /** Negative where nothing was measured. */
    static long micros(@Nullable Duration time) {
        return time == null ? UNKNOWN : time.toSeconds() * 1_000_000 + time.toNanosPart() / 1000;
    }

    /** @param before the job before it in the image, which it mostly resembles */
    @SuppressWarnings("ReferenceEquality") // The usual case needs no comparison of fields.
    void walk(Image image, int serial, JobRecord before, List<FailureGroups.@Nullable Group> groups) {
        Job like = before.job;
        int line = like.line() + image.of(job.line() - like.line());
        String directory = image.like(like.directory(), job.directory());
        String file = image.like(like.file(), job.file());
        List<String> arguments = image.like(like.arguments(), job.arguments());
        Needs needs = image.of(job.needs() == Needs.NONE)
                ? Needs.NONE
                : image.of(image.loads() || job.needs().equals(like.needs()))
                        ? like.needs()
                        : image.of(Needs.class, job.needs());
        String place = image.like(directory, job.place());
        String command = image.like(like.command(), job.command());
        int suffixes = image.of(job.logSuffixes());
        job = image.loads() ? new Job(serial, line, directory, file, arguments, needs, place, command, suffixes) : job;
        stage = Objects.requireNonNull(image.among(STAGES, stage));
        failure = image.among(groups, failure);
        cause = image.among(CAUSES, cause);
        retries = retries.walk(image);
        listed = image.of(listed);
        selected = image.of(selected);
        retryRank = image.of(retryRank);
        attempts = image.of(attempts);
        keptStderr = image.of(keptStderr);
        wallMicros = image.of(wallMicros);
        cpuMicros = image.of(cpuMicros);
        maxRssKb = image.of(maxRssKb);
        lastAttemptId = before.lastAttemptId + image.of(lastAttemptId - before.lastAttemptId);
        startMillis = before.startMillis + image.of(startMillis - before.startMillis);
        hosts = image.amongFew(before.hosts, hosts);
        build = image.amongFew(before.build, build);
        reason = image.amongFew(before.reason, reason);
        warning = image.amongFew(before.warning, warning);
        exit = (short) image.of(exit);
        signal = (byte) image.of(signal);
        cores = (char) image.of(cores);
    }
}
