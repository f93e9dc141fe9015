package taskfarm.workflow.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchState;
import taskfarm.job.ExitStatus;
import taskfarm.job.Raw;
import taskfarm.workflow.submit.SubmissionFiles.End;
import taskfarm.workflow.submit.SubmissionFiles.Link;
import taskfarm.workflow.submit.SubmissionFiles.Submission;

/**
 * Tells where a submission stands while no master is up. Only the farm's own word is taken for a success: batch systems
 * report 0 for jobs that they have killed.
 */
final class SubmissionWatch {
    /** Longer than the batch system is given to take a job. */
    private static final Duration SUBMITTER_PATIENCE = Duration.ofMinutes(6);

    private final SubmissionFiles files;
    private final Map<String, String> environment;
    private @Nullable BatchJobs batchJobs;
    private Optional<Link> lastSeen = Optional.empty();
    private List<String> stranded = List.of();

    SubmissionWatch(SubmissionFiles files, Map<String, String> environment) {
        this.files = files;
        this.environment = environment;
    }

    SubmissionFiles files() {
        return files;
    }

    BatchJobs batchJobs(Submission submission) {
        if (batchJobs == null) {
            batchJobs = new BatchJobs(Backend.named(submission.backend(), environment));
        }
        return batchJobs;
    }

    /** The highest link that has started; 0 for none. */
    int latestLink(Submission submission) {
        int link = submission.links();
        while (link > 0 && files.link(link).isEmpty()) {
            link--;
        }
        return link;
    }

    Standing look() {
        Submission submission = files.submission().orElse(null);
        Optional<End> end = files.end();
        if (submission == null || submission.batchJobs().isEmpty()) {
            return end.isPresent() ? over(end.get()) : unsubmitted();
        }
        List<String> ids = submission.batchJobs();
        int latest = Math.min(latestLink(submission), ids.size());
        Optional<Link> link = files.link(latest);
        BatchJobs jobs = batchJobs(submission);
        if (!link.equals(lastSeen)) {
            lastSeen = link;
            jobs.expectNews();
        }
        int status = link.map(Link::status).orElse(Link.RUNNING);
        if (end.isPresent()) {
            boolean ending = link.isPresent()
                    && status == Link.RUNNING
                    && jobs.state(ids.get(latest - 1)) instanceof BatchState.Running;
            return ending ? new Standing.Started(ids.get(latest - 1), true) : over(end.get());
        }
        boolean left = link.filter(Link::hasLeft).isPresent();
        for (int number = left ? latest + 1 : Math.max(1, latest); number <= ids.size(); number++) {
            BatchState state = jobs.state(ids.get(number - 1));
            if (!(state instanceof BatchState.Ended)) {
                return pending(submission, number, state);
            }
        }
        return left && latest == ids.size() ? new Standing.Over(status, "") : afterAllLinks(submission);
    }

    /** Takes the links that will never start out of the queue, the last first. */
    void removeStranded(Consumer<String> notes) {
        Submission submission = files.number() == 0 ? null : files.submission().orElse(null);
        if (submission != null && look() instanceof Standing.Over) {
            for (int i = stranded.size() - 1; i >= 0; i--) {
                batchJobs(submission).cancel(stranded.get(i), notes);
            }
        }
    }

    private Standing pending(Submission submission, int number, BatchState state) {
        String id = submission.batchJobs().get(number - 1);
        String job = "batch job " + id
                + (submission.links() == 1 ? "" : " (allocation " + number + " of at most " + submission.links() + ")");
        if (state instanceof BatchState.Queued queued && queued.stranded()) {
            stranded = submission
                    .batchJobs()
                    .subList(number - 1, submission.batchJobs().size());
            return new Standing.Over(
                    ExitStatus.FARM_FAILED,
                    job + " will never start: " + queued.reason()
                            + "; submit the run anew, or clear the queue with `scheduler cancel`");
        }
        if (state instanceof BatchState.Queued queued) {
            return new Standing.Waiting(
                    id, "Queued as " + job + (queued.reason().isEmpty() ? "" : ": " + queued.reason()));
        }
        if (state instanceof BatchState.Unknown unknown) {
            return new Standing.Waiting(id, "Submitted as " + job + ", whose state is unknown: " + unknown.why());
        }
        int master = files.folder().latestMaster();
        return new Standing.Started(
                id,
                files.link(number).filter(link -> master > link.masterBefore()).isPresent());
    }

    /** The last word may have been written while the batch system was being asked. */
    private Standing afterAllLinks(Submission submission) {
        SubmissionFiles.latest(files.folder());
        Optional<End> end = files.end();
        if (end.isPresent()) {
            return over(end.get());
        }
        List<String> ids = submission.batchJobs();
        int status = files.link(ids.size()).map(Link::status).orElse(Link.RUNNING);
        if (status != Link.RUNNING) {
            return new Standing.Over(status, "");
        }
        String id = ids.get(ids.size() - 1);
        BatchState.Ended ended = (BatchState.Ended) batchJobs(submission).state(id);
        status = ended.status().orElse(0) == ExitStatus.USAGE ? ExitStatus.USAGE : ExitStatus.FARM_FAILED;
        return new Standing.Over(
                ended.how().equals("timeout") ? ExitStatus.OUT_OF_TIME : status,
                "batch job " + id + " is gone without a word from the farm (" + ended.how() + "); see "
                        + files.output());
    }

    private Standing unsubmitted() {
        try {
            Instant since =
                    Files.getLastModifiedTime(Raw.path(files.name(".json"))).toInstant();
            if (since.plus(SUBMITTER_PATIENCE).isAfter(Instant.now())) {
                return new Standing.Waiting("", "Being submitted");
            }
        } catch (IOException removed) {
            return new Standing.Over(
                    ExitStatus.FARM_FAILED,
                    "its record is gone from " + files.folder().name());
        }
        return new Standing.Over(ExitStatus.FARM_FAILED, "`scheduler submit` was interrupted");
    }

    private static Standing over(End end) {
        return new Standing.Over(end.status(), end.reason());
    }
}
