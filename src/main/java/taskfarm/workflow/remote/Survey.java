package taskfarm.workflow.remote;

import java.util.List;
import java.util.Map;

/**
 * The remote host's report on a run and its files, printed by the copy of this product that {@code sow} put there. A
 * later release may be the one that reads it, so it is a stored format; see docs/remote.md.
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
        Map<String, FileStamp> files,
        Map<String, FileStamp> runFiles,
        List<String> warnings) {
    /** Starts the survey's line, which may follow whatever a login prints. */
    static final String MARK = "scheduler-survey: ";

    /** Asks for the run's state alone. */
    static final String STATE = "state";
    /** Also asks for the files whose names follow this word on stdin, separated by NULs. */
    static final String NAMED = "named";
    /** Also asks for the files of the finished jobs and of the run folder. */
    static final String FINISHED = "finished";
    /** Also asks for the files of all the jobs and of the run folder. */
    static final String ALL = "all";
}
