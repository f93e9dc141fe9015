package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import taskfarm.batch.Allocation;
import taskfarm.batch.Backend;
import taskfarm.job.BatchJob;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.Notices;
import taskfarm.os.UserError;
import taskfarm.schedule.Policy;
import taskfarm.state.RunState;

/**
 * What a submitted batch job does before and after its run. All batch jobs of a chain are queued at the outset, each
 * depending on the one before, so no process has to survive for the next to start. The batch job that ends the chain
 * cancels the rest.
 */
public final class ChainedJob {
    /**
     * The run's option that identifies the batch job, as {@code SUBMISSION.POSITION}, with its position in the chain.
     */
    public static final String OPTION = "--link";

    private static final String NO_PROGRESS = "no job succeeded or saved a checkpoint";

    private final SubmissionFiles files;
    private final int number;
    private final Submission submission;
    private final Map<String, String> environment;
    private final Notices notices;
    private final Set<String> batchJobs = new HashSet<>();
    private StartedJob record = new StartedJob("", 0, 0, 0, StartedJob.RUNNING, false);

    public ChainedJob(RunFolder folder, String name, Map<String, String> environment, Notices notices) {
        UserError unknown = new UserError(folder.name() + ": holds no submission " + name + "; submit the run anew");
        if (!name.matches("\\d{1,9}\\.\\d{1,9}")) {
            throw unknown;
        }
        this.files = new SubmissionFiles(folder, Integer.parseInt(name.substring(0, name.indexOf('.'))));
        this.number = Integer.parseInt(name.substring(name.indexOf('.') + 1));
        this.submission = files.submission().orElseThrow(() -> unknown);
        this.environment = environment;
        this.notices = notices;
    }

    /**
     * Call it before the run. Returns empty where this batch job is to run, and else the status to exit with at once.
     */
    public OptionalInt beforeRun(String host, Duration hostTimeout) {
        if (SubmissionFiles.latest(files.folder()).number() != files.number()) {
            files.end(ExitStatus.USAGE, "the run was submitted anew");
        }
        int idleBefore = files.end().isEmpty() ? checkEarlierBatchJobs() : 0;
        Optional<End> end = files.end();
        if (end.isPresent()) {
            String reason = end.get().reason();
            notices.note("nothing to run, as this submission has ended" + (reason.isEmpty() ? "" : ": " + reason));
            cancelLaterBatchJobs();
            return OptionalInt.of(end.get().status());
        }
        String localName = Event.Began.LOCAL + files.number() + "." + number;
        String batchJob = submission.backend().equals("local")
                ? localName
                : Allocation.detect(environment, host).map(Allocation::id).orElse(localName);
        record = new StartedJob(
                batchJob,
                files.folder().latestMaster(),
                hostTimeout.toSeconds(),
                idleBefore,
                StartedJob.RUNNING,
                false);
        files.write(number, record);
        if (submission.links() > 1) {
            notices.note("allocation " + number + " of at most " + submission.links());
        }
        return OptionalInt.empty();
    }

    /**
     * The allocation's own batch job, except that a run of the local backend is named after its position in the chain.
     */
    public BatchJob batchJob(BatchJob ofAllocation) {
        if (!ofAllocation.id().equals(record.batchJob())) {
            return new BatchJob("", record.batchJob(), 0);
        }
        // The submitter has stored the id with its cluster, unless this job was quicker.
        List<String> ids = files.batchJobs();
        return new BatchJob(
                ofAllocation.system(),
                ofAllocation.id(),
                ids.size() < number ? ofAllocation.id() : ids.get(number - 1),
                ofAllocation.starts());
    }

    /** The ids of the chain's batch jobs that have started before, including this one if it was requeued. */
    public Set<String> earlierBatchJobs() {
        return batchJobs;
    }

    public String resumeCommand() {
        return submission.resumeCommand();
    }

    /** Call it after the run has ended and released its folder. */
    public void afterRun(int status, RunState state, Policy policy) {
        int failures = state.countSelected(State.FAILED)
                + state.countSelected(State.TIMEOUT)
                + state.countSelected(State.OUT_OF_MEMORY);
        boolean stoppedByFailure = failures > 0 && policy.onFailure() == Policy.OnFailure.STOP;
        boolean cutShort = status == ExitStatus.OUT_OF_TIME
                || status == ExitStatus.FARM_FAILED
                || (status > ExitStatus.ofSignal(0) && !stoppedByFailure);
        boolean drained = state.isDrained() && cutShort;
        leave(status, cutShort && !drained, progressed(state), drained ? "it was drained" : "");
    }

    /** Call it after the run has ended with an error of its own. */
    public void fail(int status, String message) {
        leave(status, status != ExitStatus.USAGE, progressedByJournal(record), message);
    }

    private void leave(int status, boolean cutShort, boolean progressed, String message) {
        boolean hopeless = status == ExitStatus.OUT_OF_TIME || record.idleBefore() > 0;
        if (!cutShort) {
            files.end(status, message);
        } else if (!progressed && hopeless && number < submission.links()) {
            String reason = "the chain stopped, as " + NO_PROGRESS + " in allocation " + number
                    + "; give a longer --walltime, or the jobs a checkpoint=";
            files.end(status, reason);
            notices.note(reason);
        }
        if (files.end().isPresent()) {
            cancelLaterBatchJobs();
        }
        files.write(number, record.ended(status, progressed));
    }

    /** Returns how many batch jobs in a row made no progress. One may have had bad luck; two end the chain. */
    private int checkEarlierBatchJobs() {
        StartedJob last = null;
        boolean requeued = false;
        for (int position = 1; position <= number; position++) {
            StartedJob started = files.started(position).orElse(null);
            if (started != null) {
                batchJobs.add(started.batchJob());
                last = started;
                requeued = position == number;
            }
        }
        if (last == null) {
            return 0;
        }
        if (files.folder().latestMaster() > last.masterBefore() + 1) {
            files.end(ExitStatus.OUT_OF_TIME, "the chain stopped, as another run has used its run folder meanwhile");
        }
        if (requeued) {
            return last.idleBefore();
        }
        boolean progressed = last.status() == StartedJob.RUNNING ? progressedByJournal(last) : last.progressed();
        if (!progressed && last.idleBefore() > 0) {
            files.end(ExitStatus.FARM_FAILED, "the chain stopped, as " + NO_PROGRESS + " in two allocations in a row");
        }
        return progressed ? 0 : last.idleBefore() + 1;
    }

    private boolean progressedByJournal(StartedJob started) {
        RunState state = BatchPlan.latestGeneration(files.folder());
        Event.Began began = state.began();
        return began != null && began.batchJob().equals(started.batchJob()) && progressed(state);
    }

    private static boolean progressed(RunState state) {
        return state.totals().successes() + state.totals().checkpoints() > 0;
    }

    /** Cancels from the last backwards, since cancelling a batch job releases the one that follows it. */
    private void cancelLaterBatchJobs() {
        List<String> ids = files.submission().orElse(submission).batchJobs();
        Backend backend = Backend.named(submission.backend(), environment);
        for (int position = ids.size(); position > number; position--) {
            if (!backend.cancel(ids.get(position - 1), notices)) {
                notices.warn("can't remove batch job " + ids.get(position - 1) + " from here; it and those before"
                        + " it will end as soon as they start, and `scheduler cancel` removes them");
                return;
            }
        }
    }
}
