package taskfarm.client;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.os.ExitStatus;
import taskfarm.state.RunState;

/** A run at one moment. The state of a run without a master holds no running job. */
public record RunStatus(
        RunState state,
        JobLogs logs,
        Phase phase,
        Instant now,
        @Nullable BatchNews batch) {
    public RunStatus(RunState state, Phase phase, Instant now) {
        this(state, JobLogs.of(state), phase, now, null);
    }

    /** Now, or the time of the last record of a run without a master. */
    public Instant until() {
        Instant last = state.totals().lastEvent();
        return phase.hasMaster() || last == null ? now : last;
    }

    /** Only for a run that is over. Nothing but the farm's own word gives 0. */
    public int exitStatus() {
        Integer ofSubmission = batch == null ? null : batch.status();
        Event.Finished finished = state.finished();
        return ofSubmission != null ? ofSubmission : finished != null ? finished.status() : ExitStatus.FARM_FAILED;
    }
}
