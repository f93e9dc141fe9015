package taskfarm.workflow.remote;

import java.util.List;
import java.util.Map;

/**
 * What the sown copy of this product tells of its run. A later release may be the one that asks, so it is a stored
 * format; see docs/remote.md.
 *
 * @param active whether the run is queued or live
 * @param status its exit status; -1 while it is active, and where nothing has run
 * @param progress one line
 * @param lines as {@code status} prints them
 * @param files by their names from the tree
 * @param runFiles by their names from the run folder
 */
record Survey(
        boolean active,
        int status,
        boolean begun,
        String progress,
        List<String> lines,
        Map<String, Stamp> files,
        Map<String, Stamp> runFiles,
        List<String> warnings) {
    /** Starts its line, which may follow whatever a login prints. */
    static final String MARK = "scheduler-survey: ";

    /** The run's state alone. */
    static final String STATE = "state";
    /** With the files whose names follow this word on stdin, with NULs between. */
    static final String NAMED = "named";
    /** With the files of the finished jobs and of the run folder. */
    static final String FINISHED = "finished";
    /** With the files of all the jobs and of the run folder. */
    static final String ALL = "all";
}
