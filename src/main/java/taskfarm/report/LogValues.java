package taskfarm.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Attempt;
import taskfarm.job.Cause;
import taskfarm.job.Event;
import taskfarm.job.Outcome;
import taskfarm.os.Raw;
import taskfarm.state.JobRecord;

/**
 * Values from jobs' logs, but only from a log that the job's latest attempt wrote: one that an earlier run left behind
 * would pass for a result. Give it the generation's events first.
 */
public final class LogValues implements Consumer<Event> {
    private final LogSearch search;
    /** The serials whose latest attempt ran under {@code -nostdout}. */
    private final BitSet discarded = new BitSet();

    private boolean discarding;
    private Instant began = Instant.MAX;

    public LogValues(LogSearch search) {
        this.search = search;
    }

    @Override
    public void accept(Event event) {
        if (event instanceof Event.Began master) {
            discarding = !master.template().keepsStdout();
            began = master.time();
        } else if (event instanceof Event.Started started) {
            note(started.attempt());
        } else if (event instanceof Event.Ended ended) {
            note(ended.attempt());
        }
    }

    /** The value in the job's log, given that log's raw absolute name; unknown where there is none to be trusted. */
    public Cell of(JobRecord job, Optional<String> log) {
        if (job.attempts() == 0 || discarded.get(job.job().serial())) {
            return Cell.UNKNOWN;
        }
        return Cell.text(log.map(Raw::path)
                .filter(path -> wroteLog(job.outcome(), path))
                .map(search::find)
                .orElse(null));
    }

    private void note(Attempt attempt) {
        discarded.set(attempt.serial(), discarding);
    }

    private boolean wroteLog(@Nullable Outcome outcome, Path log) {
        Cause cause = outcome == null ? null : outcome.cause();
        if (cause == Cause.CANNOT_START || cause == Cause.NO_DIRECTORY || cause == Cause.NO_HOST) {
            return false;
        }
        boolean processEnded = outcome != null && (outcome.exit() != null || outcome.signal() != null);
        return processEnded || isNew(log);
    }

    /**
     * An attempt is recorded before its process starts, so one without an exit status may never have opened its log.
     */
    private boolean isNew(Path log) {
        try {
            return !Files.getLastModifiedTime(log).toInstant().isBefore(began);
        } catch (IOException missing) {
            return false;
        }
    }
}
