package taskfarm.workflow.submit;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.BatchState;
import taskfarm.batch.ExternalCommand;
import taskfarm.job.ExitStatus;
import taskfarm.job.FarmError;
import taskfarm.job.Signal;
import taskfarm.job.Threads;
import taskfarm.job.UserError;
import taskfarm.journal.Mailbox;
import taskfarm.journal.Owner;
import taskfarm.report.BatchNews;
import taskfarm.report.Printable;
import taskfarm.report.Status;
import taskfarm.workflow.run.RunPlace;
import taskfarm.workflow.run.RunView;
import taskfarm.workflow.submit.SubmissionFiles.Link;
import taskfarm.workflow.submit.SubmissionFiles.Submission;

/** A run that was handed to a backend, seen from where it was submitted. */
public final class SubmittedRun implements StartedRun {
    private static final int TAIL_LINES = 5;
    private static final int WIDEST_LINE = 300;
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    /** For a master that has just ended to see its agents off. */
    private static final Duration WINDING_UP = Duration.ofSeconds(10);

    private final SubmissionFiles files;
    private final Map<String, String> environment;
    private final Consumer<String> notes;
    private final RunWatch runWatch;
    private final SubmissionWatch watch;
    private @Nullable Status status;
    private String silentJob = "";
    private long silentSince;

    SubmittedRun(RunPlace place, SubmissionFiles files, Map<String, String> environment, Consumer<String> notes) {
        this.files = files;
        this.environment = environment;
        this.notes = notes;
        this.runWatch = new RunWatch(place, environment, event -> {}, warning -> notes.accept("warning: " + warning));
        this.watch = new SubmissionWatch(files, environment);
    }

    /** The run folder's latest submission, whether or not it is over. */
    public static Optional<SubmittedRun> latest(
            RunPlace place, Map<String, String> environment, Consumer<String> notes) {
        SubmissionFiles files = SubmissionFiles.latest(place.requiredFolder());
        return files.number() == 0 ? Optional.empty() : Optional.of(new SubmittedRun(place, files, environment, notes));
    }

    /** The ids of its batch jobs, in the order in which they run. */
    public List<String> batchJobs() {
        return files.submission().map(Submission::batchJobs).orElse(List.of());
    }

    /** The file that takes what the run prints. */
    public String output() {
        return files.output();
    }

    /** As of the last {@link #poll}. */
    public Status status() {
        return status == null ? runWatch.look() : status;
    }

    /** The status, and where the farm had no last word, the end of what the batch job printed. */
    @Override
    public List<String> lines() {
        List<String> lines = new ArrayList<>(status().lines());
        BatchNews news = status().batch();
        if (news != null && news.text().contains(output())) {
            String said =
                    ExternalCommand.of("tail", "-c", "4096", output()).run().stdout();
            Printable.tail(said, TAIL_LINES, WIDEST_LINE).forEach(line -> lines.add("    output| " + line));
        }
        return lines;
    }

    public boolean isOver() {
        return new SubmissionWatch(files, environment).look() instanceof Standing.Over;
    }

    @Override
    public OptionalInt poll() {
        status = runWatch.look();
        Standing standing = runWatch.standing();
        boolean outdated = SubmissionFiles.latest(files.folder()).number() != files.number();
        if (outdated || (standing == null && files.end().isPresent())) {
            standing = watch.look();
        }
        if (standing instanceof Standing.Started started && started.begun()) {
            releaseIfSilent(started.id());
        } else {
            silentJob = "";
        }
        if (standing instanceof Standing.Over over) {
            status = runWatch.look();
            return OptionalInt.of(over.status());
        }
        return OptionalInt.empty();
    }

    @Override
    public String progress() {
        return status().oneLine();
    }

    @Override
    public Optional<RunView> view() {
        runWatch.look();
        return runWatch.view();
    }

    @Override
    public void cancel() {
        SubmissionWatch own = new SubmissionWatch(files, environment);
        boolean over = own.look() instanceof Standing.Over;
        if (!over) {
            files.end(ExitStatus.ofSignal(Signal.TERM), "it was cancelled");
        }
        Submission submission = files.submission().orElse(null);
        if (submission == null) {
            return;
        }
        int latest = own.latestLink(submission);
        List<String> ids = submission.batchJobs();
        // The last goes first, since removing one releases the one that follows it.
        for (int link = ids.size(); link >= Math.max(1, latest); link--) {
            Link started = files.link(link).orElse(null);
            boolean stopped = over
                    ? !(own.batchJobs(submission).state(ids.get(link - 1)) instanceof BatchState.Queued)
                    : started != null && (started.hasLeft() || stopMaster(started));
            if (!stopped && !own.batchJobs(submission).cancel(ids.get(link - 1), notes)) {
                notes.accept("warning: the batch system didn't remove job " + ids.get(link - 1)
                        + "; it will end as soon as it starts, or cancel it again later");
            }
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!(own.look() instanceof Standing.Over) && System.nanoTime() < deadline) {
            Threads.pause(LOOK_AGAIN);
        }
    }

    /** Through the mailbox jobs get their whole grace, which the batch system would cut short. */
    private boolean stopMaster(Link link) {
        Owner owner = Owner.latest(files.folder());
        if (owner.number() != link.masterBefore() + 1 || !owner.isLive()) {
            return false;
        }
        try {
            owner.mailbox().post(Mailbox.Request.CANCEL);
            return true;
        } catch (IOException e) {
            throw new UserError(
                    files.folder().name() + ": can't cancel (" + FarmError.reason(e) + "); ask the run's owner to");
        }
    }

    /** SLURM keeps a job whose first node has died running, and charges for it, until its time is up. */
    private void releaseIfSilent(String id) {
        if (!id.equals(silentJob)) {
            silentJob = id;
            silentSince = System.nanoTime();
        }
        Submission submission = files.submission().orElse(null);
        Link link = submission == null
                ? null
                : files.link(submission.batchJobs().indexOf(id) + 1).orElse(null);
        if (submission != null
                && link != null
                && System.nanoTime() - silentSince
                        > WINDING_UP.plusSeconds(link.hostTimeoutSeconds()).toNanos()) {
            notes.accept("the master in batch job " + id + " has died; giving its allocation back");
            watch.batchJobs(submission).cancel(id, notes);
            silentJob = "";
        }
    }
}
