package taskfarm.batch;

import java.util.OptionalInt;

/** Where a submitted job stands. The texts are raw, in the batch system's own words. */
public sealed interface BatchState {
    /**
     * Waiting or held; the reason may be empty.
     *
     * @param stranded whether it will never start, as the job that it waits for is gone
     */
    record Queued(String reason, boolean stranded) implements BatchState {
        public Queued(String reason) {
            this(reason, false);
        }
    }

    /**
     * Started and not yet gone, which includes a job that is completing.
     *
     * @param starts how often it has been started, this time included; 0 where the system doesn't say, and for
     *     a job that is completing, which may be on its way back to the queue
     */
    record Running(int starts) implements BatchState {}

    /** Its processes are stopped, and keep their nodes until they are resumed. */
    record Suspended() implements BatchState {}

    /** The status is empty unless the script itself exited and the system remembers how. */
    record Ended(String how, OptionalInt status) implements BatchState {
        public static Ended forgotten() {
            return new Ended("no longer known to the batch system", OptionalInt.empty());
        }

        static Ended exited(int status) {
            return new Ended("exit status " + status, OptionalInt.of(status));
        }
    }

    /** The batch system gave no answer, which says nothing about the job. Ask again later. */
    record Unknown(String why) implements BatchState {}
}
