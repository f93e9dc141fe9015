package taskfarm.client;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import taskfarm.batch.BatchState;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Signal;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Request;

/** Stops a run from outside: it asks the master to stop, and takes the batch jobs of a submission out of the queue. */
public final class Cancellation {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    /** For a master that has just ended to dismiss its agents, and for one that has just woken to renew its lease. */
    private static final Duration WINDING_UP = Duration.ofSeconds(10);

    private final RunHandle run;
    private final PhaseDetector detector;
    private final Notices notices;
    private final List<String> unreadReplies = new ArrayList<>();
    private String jobWithoutMaster = "";
    private long withoutMasterSince;

    public Cancellation(RunHandle run, Notices notices) {
        this.run = run;
        this.detector = run.detector();
        this.notices = notices;
    }

    /**
     * Cancels whatever is queued or live, and waits a while for its end. Returns false where nothing was.
     *
     * @param done gets a line for each thing that was stopped
     */
    public boolean cancel(Consumer<String> done) {
        SubmissionFiles files = SubmissionFiles.latest(run.folder());
        String jobs = files.number() == 0 ? "" : "batch job " + String.join(", ", notYetEnded(files));
        boolean wasSubmitted = files.number() > 0 && cancel(files);
        if (wasSubmitted) {
            done.accept(isOver(files) ? "cancelled " + jobs : "asked " + jobs + " to stop; it has not ended yet");
        }
        // This is looked at only now, as a batch job may have begun while the batch system answered.
        Phase phase = detector.ofMaster();
        if (!phase.hasMaster()) {
            PhaseDetector.Crash crash = detector.crash();
            if (!wasSubmitted && crash != null && !crash.here()) {
                leaveRequestForSilentMaster(phase);
            }
            return wasSubmitted;
        }
        askMasterToStop();
        done.accept(awaitMaster());
        takeReplies();
        return true;
    }

    /** For {@code --drain} between two masters: takes the submission out of the queue. Returns false where it was over. */
    public boolean drainQueued() {
        SubmissionFiles files = SubmissionFiles.latest(run.folder());
        return files.number() > 0 && end(files, ExitStatus.OUT_OF_TIME, "it was drained");
    }

    /** Returns whether it was queued or running. One that is over may still have left batch jobs in the queue. */
    public boolean cancel(SubmissionFiles files) {
        return end(files, ExitStatus.ofSignal(Signal.TERM), "it was cancelled");
    }

    private boolean end(SubmissionFiles files, int status, String reason) {
        boolean over = isOver(files);
        if (!over) {
            files.end(status, reason);
        }
        files.submission().ifPresent(submission -> removeBatchJobs(files, submission, over));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!isOver(files) && System.nanoTime() < deadline) {
            Threads.pause(LOOK_AGAIN);
        }
        takeReplies();
        return !over;
    }

    /**
     * SLURM keeps a job whose first node has died running, and charges for it, until its time is up. This gives such an
     * allocation back, if it is called with each status of the run.
     */
    public void giveBackIfMasterDied(SubmissionFiles files, RunStatus status) {
        BatchNews news = status.batch();
        String id = status.phase() == Phase.ENDING && news != null ? news.id() : "";
        if (id.isEmpty() || !id.equals(jobWithoutMaster)) {
            jobWithoutMaster = id;
            withoutMasterSince = System.nanoTime();
        } else if (System.nanoTime() - withoutMasterSince > WINDING_UP.toNanos()) {
            jobWithoutMaster = "";
            if (detector.outlivesItsMaster(id)) {
                notices.note("the master in batch job " + id + " has died; giving its allocation back");
                files.submission().ifPresent(submission -> detector.batch().cancel(submission.backend(), id, notices));
            }
        }
    }

    /** Takes the batch jobs of the latest submission that can never start out of the queue. */
    public void removeStranded() {
        SubmissionFiles files = SubmissionFiles.latest(run.folder());
        if (files.number() > 0 && files.end().isEmpty() && isOver(files)) {
            files.submission().ifPresent(submission -> removeBatchJobs(files, submission, true));
        }
    }

    /** For a submission that has ended. OpenPBS, for one, lets no compute node remove a batch job by default. */
    public void removeLeftovers(SubmissionFiles files) {
        Submission submission = files.hasEnded() ? files.submission().orElse(null) : null;
        if (submission != null) {
            Allocations allocations = new Allocations(files, submission, detector.batch());
            allocations.removeQueued(
                    position -> allocations.freshState(position) instanceof BatchState.Queued, notices);
        }
    }

    /** A chain is named in full. Under {@code --allocations}, hundreds of its batch jobs may have ended long ago. */
    private static List<String> notYetEnded(SubmissionFiles files) {
        List<String> ids = files.batchJobs();
        boolean isChain =
                files.submission().filter(all -> all.allocations() > 0).isEmpty();
        return IntStream.range(0, ids.size())
                .filter(i -> isChain
                        || files.started(i + 1).filter(StartedJob::hasLeft).isEmpty())
                .mapToObj(ids::get)
                .toList();
    }

    private boolean isOver(SubmissionFiles files) {
        return detector.ofSubmission(files).phase().isOver();
    }

    /** The last goes first, since removing one releases the one that follows it. */
    private void removeBatchJobs(SubmissionFiles files, Submission submission, boolean onlyQueued) {
        List<String> ids = submission.batchJobs();
        int latest = submission.allocations() > 0 ? 1 : files.latestStarted(submission);
        for (int number = ids.size(); number >= Math.max(1, latest); number--) {
            String id = ids.get(number - 1);
            StartedJob started = files.started(number).orElse(null);
            boolean needsNothing = onlyQueued
                    ? !(detector.batch().state(submission.backend(), id) instanceof BatchState.Queued)
                    : started != null && (started.hasLeft() || stopsByItself(files, started));
            if (!needsNothing && !detector.batch().cancel(submission.backend(), id, notices)) {
                notices.warn("the batch system didn't remove job " + id
                        + "; it will end as soon as it starts, or cancel it again later");
            }
        }
    }

    /** A master that is asked gives its jobs their whole grace, which the batch system would cut short. */
    private boolean stopsByItself(SubmissionFiles files, StartedJob started) {
        Phase phase = detector.ofMaster();
        boolean isItsMaster =
                detector.submission() == files.number() || detector.master() == started.masterBefore() + 1;
        if (!isItsMaster || !phase.hasMaster()) {
            return false;
        } else if (unreadReplies.isEmpty()) {
            askMasterToStop();
        }
        return phase == Phase.LIVE && detector.masterShowsLife();
    }

    /** The end of the master is the answer that counts, but its replies would stay in the run folder. */
    private void takeReplies() {
        try {
            for (String id : unreadReplies) {
                run.mailbox().takeReply(id);
            }
        } catch (IOException e) {
            // The next master removes them.
        }
        unreadReplies.clear();
    }

    private void askMasterToStop() {
        try {
            run.post(new Request.Cancel(Signal.TERM)).ifPresent(unreadReplies::add);
        } catch (IOException e) {
            throw new UserError(
                    run.folder().name() + ": can't cancel (" + FarmError.reason(e) + "); ask the run's owner to");
        }
    }

    /** It may be frozen in a way that nobody reports, and must then stop when it wakes. */
    private void leaveRequestForSilentMaster(Phase phase) {
        try {
            run.post(new Request.Cancel(Signal.TERM));
            notices.note(detector.describeMaster() + " is silent; if it is only frozen, it will stop when it wakes");
        } catch (IOException anothers) {
            // Then this user couldn't have stopped it anyway.
        }
        if (!phase.isOver()) {
            throw new UserError(
                    run.folder().name() + ": the batch job of " + detector.describeMaster()
                            + " will start again, and has no master to stop yet; cancel it with the batch system's own command");
        }
    }

    private String awaitMaster() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (Phase phase = detector.ofSameMaster(); phase.hasMaster(); phase = detector.ofSameMaster()) {
            if (phase == Phase.SUSPENDED) {
                return "asked " + detector.describeMaster()
                        + " to stop; it is suspended, and will stop when it is resumed";
            } else if (System.nanoTime() > deadline) {
                return "asked " + detector.describeMaster() + " to stop; it has not ended yet";
            }
            Threads.pause(LOOK_AGAIN);
        }
        return "cancelled the run of " + detector.describeMaster();
    }
}
