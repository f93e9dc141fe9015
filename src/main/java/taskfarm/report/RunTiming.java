package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.job.State;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.state.RunTimes;
import taskfarm.state.Totals;

/** The elapsed time, the speed-up and the time left of the latest master, and the ages of its running jobs. */
final class RunTiming {
    private static final int FAR_BEYOND = 3;
    private static final Duration LEAST_OVERDUE = Duration.ofSeconds(2);

    private RunTiming() {}

    static Duration elapsed(RunState state, Instant until) {
        Event.Began began = state.began();
        return began == null || until.isBefore(began.time()) ? Duration.ZERO : Duration.between(began.time(), until);
    }

    /** Such as {@code Job time 40s, elapsed 5.10s, speed-up 7.8}. */
    static String times(RunState state, Instant until) {
        Duration elapsed = elapsed(state, until);
        Duration jobTime = state.totals().wall();
        String times = "Job time " + Units.duration(jobTime) + ", elapsed " + Units.duration(elapsed);
        return elapsed.toMillis() == 0 || jobTime.isZero()
                ? times
                : times + ", speed-up " + Phrases.decimal((double) jobTime.toMillis() / elapsed.toMillis());
    }

    /** The wall time of the job's latest attempt, or its age while it runs; null where neither is known. */
    static @Nullable Duration timeOf(JobRecord job, Instant now) {
        Outcome outcome = job.outcome();
        Instant started = job.started();
        if (job.state() != State.RUNNING || started == null) {
            return outcome == null ? null : outcome.wall();
        }
        return now.isBefore(started) ? Duration.ZERO : Duration.between(started, now);
    }

    /** The running jobs, oldest first. */
    static List<JobRecord> oldestRunning(RunState state, int most) {
        return state.running().stream()
                .map(attempt -> state.find(attempt.serial()))
                .filter(Objects::nonNull)
                .filter(job -> job.state() == State.RUNNING)
                .distinct()
                .limit(most)
                .toList();
    }

    /** Such as {@code far beyond the usual 2s}; empty unless the job runs, and has for much longer than it should. */
    static String overdue(JobRecord job, RunState state, Instant now) {
        RunTimes times = state.statistics().times();
        Duration age = job.state() == State.RUNNING ? timeOf(job, now) : null;
        Duration stated = job.job().needs().time();
        Duration slow = stated == null
                ? times.quantile(0.9)
                : Duration.ofMillis((long) (stated.toMillis() * Math.max(1, times.ratio())));
        if (age == null
                || slow == null
                || age.compareTo(slow.multipliedBy(FAR_BEYOND).plus(LEAST_OVERDUE)) < 0) {
            return "";
        }
        return stated == null
                ? "far beyond the usual " + Units.duration(Objects.requireNonNull(times.quantile(0.5)))
                : "far beyond its time=" + Units.duration(stated);
    }

    /**
     * The time left in whole seconds, or null where no honest estimate exists: until a job has succeeded, and while the end
     * hangs on a job that has outlasted all others. It is the longest of three. The recent rate is too optimistic for long
     * jobs that end in waves, the mean job time leaves out the cost of starting short ones, and both overlook a long job
     * among short ones, which only its {@code time=} can show.
     */
    static @Nullable Duration timeLeft(RunState state, Instant now) {
        Totals totals = state.totals();
        JobCounts counts = JobCounts.ofSelected(state);
        int toStart = state.isDrained() ? 0 : counts.pending();
        if (totals.rate() <= 0 || totals.successes() == 0 || toStart + counts.running() == 0) {
            return null;
        }
        double spent = seconds(totals.wall());
        double byStatedTime = 0;
        double oldestUnforeseen = 0;
        for (Attempt attempt : state.running()) {
            JobRecord job = state.find(attempt.serial());
            Duration stated = job == null ? null : job.job().needs().time();
            double age = Math.max(0, seconds(Duration.between(attempt.start(), now)));
            double expected = stated == null
                    ? seconds(totals.longestWall())
                    : seconds(stated) * Math.max(1, state.statistics().times().ratio());
            spent += age;
            byStatedTime = Math.max(
                    byStatedTime,
                    stated == null
                            ? 0
                            : seconds(stated) * state.statistics().times().ratio() - age);
            oldestUnforeseen = Math.max(oldestUnforeseen, age > expected * 1.25 + 0.5 ? age : 0);
        }
        double jobsLeft = toStart + counts.running() / 2.0;
        double byMean =
                counts.running() == 0 ? 0 : jobsLeft * spent / Math.max(1, totals.attempts()) / counts.running();
        double left = Math.max(Math.max(jobsLeft / totals.rate(), byMean), byStatedTime);
        boolean hangsOnUnforeseen = oldestUnforeseen > 0 && (toStart == 0 || left < oldestUnforeseen);
        return hangsOnUnforeseen ? null : Duration.ofSeconds((long) Math.ceil(left));
    }

    private static double seconds(Duration time) {
        return time.toMillis() / 1000.0;
    }
}
