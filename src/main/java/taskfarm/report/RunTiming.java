package taskfarm.report;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.Units;
import taskfarm.state.RunState;
import taskfarm.state.Totals;

/** The elapsed time, the speed-up and the time left of the latest master. */
final class RunTiming {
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

    /**
     * The longer of two estimates, in whole seconds; null until a job has ended. The recent rate is too optimistic for
     * long jobs that end in waves, and the mean job time leaves out the cost of starting short ones.
     */
    static @Nullable Duration timeLeft(RunState state) {
        Totals totals = state.totals();
        JobCounts counts = JobCounts.of(state);
        double rate = totals.rate();
        if (rate <= 0 || counts.done() == counts.jobs()) {
            return null;
        }
        double jobsLeft = counts.pending() + counts.running() / 2.0;
        double meanSeconds = totals.wall().toMillis() / 1000.0 / Math.max(1, totals.attempts());
        double byMean = counts.running() == 0 ? 0 : jobsLeft * meanSeconds / counts.running();
        return Duration.ofSeconds((long) Math.ceil(Math.max(jobsLeft / rate, byMean)));
    }
}
