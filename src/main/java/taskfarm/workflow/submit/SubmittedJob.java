package taskfarm.workflow.submit;

import java.util.List;
import java.util.OptionalInt;
import taskfarm.job.BatchJob;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.Notices;
import taskfarm.os.UserError;
import taskfarm.schedule.Policy;
import taskfarm.state.RunState;

/**
 * The batch job of a submission that this process runs in.
 *
 * @param position among the submission's batch jobs, from 1
 */
public record SubmittedJob(SubmissionFiles files, Submission submission, int position) {
    /** The run's option that identifies it, as {@code SUBMISSION.POSITION}. */
    public static final String OPTION = "--link";

    public static SubmittedJob named(RunFolder folder, String name) {
        UserError unknown = new UserError(folder.name() + ": holds no submission " + name + "; submit the run anew");
        if (!name.matches("\\d{1,9}\\.\\d{1,9}")) {
            throw unknown;
        }
        SubmissionFiles files = new SubmissionFiles(folder, Integer.parseInt(name.substring(0, name.indexOf('.'))));
        return new SubmittedJob(
                files,
                files.submission().orElseThrow(() -> unknown),
                Integer.parseInt(name.substring(name.indexOf('.') + 1)));
    }

    /** The allocation's own batch job, except that a run of the local backend is named after its position. */
    public BatchJob batchJob(BatchJob ofAllocation) {
        if (submission.backend().equals("local") || ofAllocation.id().isEmpty()) {
            return new BatchJob("", Event.Began.LOCAL + files.number() + "." + position, 0);
        }
        // The submitter has stored the id with its cluster, unless this job was quicker.
        List<String> ids = files.batchJobs();
        return new BatchJob(
                ofAllocation.system(),
                ofAllocation.id(),
                ids.size() < position ? ofAllocation.id() : ids.get(position - 1),
                ofAllocation.starts());
    }

    void endIfSubmittedAnew() {
        if (SubmissionFiles.latest(files.folder()).number() != files.number()) {
            files.end(ExitStatus.USAGE, "the run was submitted anew");
        }
    }

    /** Where the submission has ended, says so and returns the status to exit with. */
    OptionalInt skipIfEnded(Notices notices) {
        End end = files.end().orElse(null);
        if (end == null) {
            return OptionalInt.empty();
        }
        notices.note(
                "nothing to run, as this submission has ended" + (end.reason().isEmpty() ? "" : ": " + end.reason()));
        return OptionalInt.of(end.status());
    }

    /** Whether a run that has ended with this status has left work that a further allocation could do. */
    static boolean wasCutShort(int status, RunState state, Policy policy) {
        int failures = state.countSelected(State.FAILED)
                + state.countSelected(State.TIMEOUT)
                + state.countSelected(State.OUT_OF_MEMORY);
        boolean stoppedByFailure = failures > 0 && policy.onFailure() == Policy.OnFailure.STOP;
        return status == ExitStatus.OUT_OF_TIME
                || status == ExitStatus.FARM_FAILED
                || (status > ExitStatus.ofSignal(0) && !stoppedByFailure);
    }
}
