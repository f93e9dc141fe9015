package taskfarm.state;

import java.util.ArrayList;
import java.util.List;
import taskfarm.state.Stage.Ended;
import taskfarm.state.Stage.Ready;
import taskfarm.state.Stage.Running;
import taskfarm.state.Stage.Settled;
import taskfarm.state.Stage.Stopping;

/** Every allowed change of a job's {@link Stage}: the stage that it leads to, then those that it may start from. */
@SuppressWarnings("ImmutableEnumChecker") // Stages are records of values, and the arrays never leave this enum.
public enum Transition {
    START(new Running(), Ready.class),

    /** The job was cancelled in a worker's queue, too late to keep it from starting. */
    START_CANCELLED(new Stopping(true), Settled.class),
    /** The run stops the attempt, or a retry has taken back its cancellation. */
    STOP(new Stopping(false), Running.class, Stopping.class),
    STOP_TO_CANCEL(new Stopping(true), Running.class, Stopping.class),
    /** The job was cancelled while it waited, or the attempt of a cancelled job is over. */
    CANCEL(new Settled(), Ready.class, Stopping.class),
    /** The attempt's outcome is final for the job. */
    END(new Ended(), Running.class, Stopping.class),
    /** The attempt failed, and the job gets another. */
    RETRY(new Ready(false), Running.class, Stopping.class),
    /** The attempt was stopped, saved a checkpoint, or lost its host or its master. */
    INTERRUPT(new Ready(true), Running.class, Stopping.class),
    /** The end of the allocation may explain the last outcome, even a failure that was to be retried. */
    WITHDRAW(new Ready(true), Ended.class, Ready.class),
    SETTLE(new Settled(), Ended.class),
    /** No host can ever take the job. */
    REFUSE(new Settled(), Ready.class),
    /** A later command has removed the files of a success. */
    INVALIDATE(new Ready(true), Settled.class),
    /** A resume, a retry or a redo tries the job afresh. */
    REOPEN(new Ready(false), Ready.class, Ended.class, Settled.class);

    final Stage to;
    private final Class<?>[] from;

    Transition(Stage to, Class<?>... from) {
        this.to = to;
        this.from = from;
    }

    /** Every stage that a job can be at. */
    static List<Stage> stages() {
        List<Stage> stages = new ArrayList<>();
        for (Transition transition : values()) {
            stages.add(transition.to);
        }
        return stages;
    }

    public boolean leadsFrom(Stage stage) {
        for (Class<?> source : from) {
            if (source.isInstance(stage)) {
                return true;
            }
        }
        return false;
    }
}
