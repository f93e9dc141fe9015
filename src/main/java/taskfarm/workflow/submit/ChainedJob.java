package taskfarm.workflow.submit;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import taskfarm.batch.Allocation;
import taskfarm.client.Allocations;
import taskfarm.job.Event;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.Notices;
import taskfarm.schedule.Policy;
import taskfarm.state.RunState;

/**
 * What a submitted batch job does before and after its run. All batch jobs of a chain are queued at the outset, each
 * depending on the one before, so no process has to survive for the next to start. The batch job that ends the chain
 * cancels the rest.
 */
public final class ChainedJob {
    private static final String NO_PROGRESS = "no job succeeded or saved a checkpoint";

    private final SubmittedJob job;
    private final SubmissionFiles files;
    private final int number;
    private final Submission submission;
    private final Map<String, String> environment;
    private final Notices notices;
    private final Set<String> batchJobs = new HashSet<>();
    private StartedJob record = new StartedJob("", 0, 0, 0, StartedJob.RUNNING, false, 0, "");

    public ChainedJob(SubmittedJob job, Map<String, String> environment, Notices notices) {
        this.job = job;
        this.files = job.files();
        this.number = job.position();
        this.submission = job.submission();
        this.environment = environment;
        this.notices = notices;
    }

    /**
     * Call it before the run. Returns empty where this batch job is to run, and else the status to exit with at once.
     */
    public OptionalInt beforeRun(String host, Duration hostTimeout) {
        job.endIfSubmittedAnew();
        int idleBefore = files.end().isEmpty() ? checkEarlierBatchJobs() : 0;
        OptionalInt skipped = job.skipIfEnded(notices);
        if (skipped.isPresent()) {
            cancelLaterBatchJobs();
            return skipped;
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
                false,
                0,
                "");
        files.write(number, record);
        if (submission.links() > 1) {
            notices.note("allocation " + number + " of at most " + submission.links());
        }
        return OptionalInt.empty();
    }

    /** The ids of the chain's batch jobs that have started before, including this one if it was requeued. */
    public Set<String> earlierBatchJobs() {
        return batchJobs;
    }

    /** Call it after the run has ended and released its folder. */
    public void afterRun(int status, RunState state, Policy policy) {
        boolean cutShort = SubmittedJob.wasCutShort(status, state, policy);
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

    private void cancelLaterBatchJobs() {
        if (!new Allocations(files, submission, environment).removeQueued(position -> position > number, notices)) {
            notices.warn("can't remove the chain's other batch jobs from here; they will end as soon as they start, and"
                    + " `scheduler cancel` removes them");
        }
    }
}
