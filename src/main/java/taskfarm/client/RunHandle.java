package taskfarm.client;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.job.Selection;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RunFolder;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Reply;
import taskfarm.protocol.Request;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** The one handle on a run from outside: its phase, its state, and requests to its master. One thread uses a handle. */
public final class RunHandle {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);

    private final RunFolder folder;
    private final PhaseDetector detector;
    private final RunView view;
    private final Backoff releases = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(1));
    private boolean journalIsOwn = true;

    /**
     * @param jobFolder where the job file is today; empty for a piped list
     * @param environment finds the batch system's commands
     * @param events is given each event of the journal, after the state; null where none are wanted, which is quicker
     */
    public RunHandle(
            RunFolder folder,
            String jobFolder,
            Map<String, String> environment,
            @Nullable Consumer<Event> events,
            Consumer<String> warnings) {
        this.folder = folder;
        this.detector = new PhaseDetector(folder, environment);
        this.view = new RunView(folder, jobFolder, events, warnings);
    }

    public RunHandle(
            RunPaths paths,
            Map<String, String> environment,
            @Nullable Consumer<Event> events,
            Consumer<String> warnings) {
        this(paths.requiredFolder(), paths.piped() ? "" : paths.jobFolder(), environment, events, warnings);
    }

    /** For a caller that wants neither events nor warnings. */
    public RunHandle(RunPaths paths, Map<String, String> environment) {
        this(paths, environment, null, warning -> {});
    }

    public RunFolder folder() {
        return folder;
    }

    public PhaseDetector detector() {
        return detector;
    }

    /** Whether anything was ever run in the folder, or submitted. */
    public boolean hasRun() {
        return folder.latestMaster() > 0 || SubmissionFiles.latest(folder).number() > 0;
    }

    /** Returns at once, unless this user has just launched a run of this folder here that holds no lease yet. */
    public void awaitLaunch() {
        List<LaunchMarker> launches = LaunchMarker.others();
        if (launches.isEmpty()
                || !folder.whyUnwritable().isEmpty()
                || detector.ofMaster().hasMaster()) {
            return;
        }
        while (folder.latestMaster() == detector.master()
                && launches.stream().anyMatch(launch -> launch.mayStart(folder, detector.longestStart()))) {
            Threads.pause(LOOK_AGAIN);
        }
    }

    /** The latest generation as it is now, whatever has been submitted since. */
    public RunView journal() {
        readJournal();
        return view;
    }

    /** The selected jobs, in job-file order, as the journal was when it was last read. */
    public List<JobRecord> select(Selection selection) {
        return view.select(selection);
    }

    /** The status as far as the journal and its master show it. */
    public RunStatus statusOfJournal() {
        return statusOf(readJournal());
    }

    /** The status, with what the batch system says of a submission whose master is not up. */
    public RunStatus status() {
        SubmissionFiles files = SubmissionFiles.latest(folder);
        journalIsOwn = true;
        if (files.number() == 0 || folder.latestGeneration() > 0) {
            Phase phase = readJournal();
            if (phase.hasMaster() || files.number() == 0) {
                return statusOf(phase);
            }
        }
        PhaseDetector.Finding finding = detector.ofSubmission(files);
        if (finding.phase() == Phase.QUEUED && releases.isDue()) {
            releases.asked();
            liftHoldsOfDeadMaster(files);
        }
        // Much can happen while the batch system answers.
        Phase phase = folder.latestGeneration() > 0 ? readJournal() : Phase.ENDED;
        return phase.hasMaster() ? statusOf(phase) : statusOf(files, finding);
    }

    /** The journal behind the last {@link #status}; empty while there is only that of a run before the submission. */
    public Optional<RunView> ownJournal() {
        return journalIsOwn && view.isRead() ? Optional.of(view) : Optional.empty();
    }

    /** Refuses a run folder whose run is live or queued. */
    public void requireVacant() {
        Phase phase = detector.ofMaster();
        if (phase.hasMaster()) {
            throw detector.inUse(phase);
        }
        SubmissionFiles files = SubmissionFiles.latest(folder);
        PhaseDetector.Finding finding = files.number() == 0 ? null : detector.ofSubmission(files);
        if (finding != null && !finding.phase().isOver()) {
            throw new UserError(folder.name() + ": it is already submitted"
                    + (finding.phase() == Phase.QUEUED
                            ? " (" + finding.text() + ")"
                            : ", and batch job " + finding.batchJob() + " is running")
                    + "; wait for that run, stop it with `scheduler cancel`, or choose another --run-dir");
        }
    }

    /** That of the master that the detector last looked at. */
    public Mailbox mailbox() {
        return new Mailbox(folder, detector.master(), detector.submission());
    }

    /**
     * Leaves a request for that master, which finds it even if it is suspended now. Returns the id under which the reply
     * will come, or nothing where only a flag could be left.
     *
     * @throws IOException where the run is another user's, or its folder can't be written
     */
    public Optional<String> post(Request request) throws IOException {
        if (detector.masterAnswersRequests()) {
            try {
                return Optional.of(mailbox().post(request.toBytes()));
            } catch (IOException fullOrForeign) {
                if (request.flag().isEmpty()) {
                    throw fullOrForeign;
                }
                // A flag needs no room, and fails in the same way for another user.
            }
        } else if (request.flag().isEmpty()) {
            throw new IOException("an earlier release has started the run, which can only be cancelled as a whole");
        }
        mailbox().raise(request.flag());
        return Optional.empty();
    }

    /** Empty until the master has answered. */
    public Optional<Reply> replyTo(String id) throws IOException {
        return mailbox().takeReply(id).map(Reply::of);
    }

    /** Nothing else is left that could, where it has died with the last running allocation. Only the run's owner can. */
    private void liftHoldsOfDeadMaster(SubmissionFiles files) {
        Submission submission = files.submission().orElse(null);
        if (submission != null
                && submission.allocations() > 0
                && folder.whyUnwritable().isEmpty()) {
            new Allocations(files, submission, detector.batch()).releaseIfNoneRuns();
        }
    }

    private Phase readJournal() {
        Phase phase;
        // The master is asked about first, so that one that ends meanwhile is not mistaken for one that died.
        do {
            phase = detector.ofMaster();
            view.read(phase.hasMaster());
        } while (!phase.hasMaster() && detector.master() != folder.latestMaster());
        if (view.generation() == 0 && !phase.hasMaster()) {
            SubmissionFiles files = SubmissionFiles.latest(folder);
            if (files.number() > 0) {
                throw new UserError(folder.name() + ": the submitted run has not begun; `scheduler status` says why");
            }
            throw new UserError(
                    folder.name() + ": no run is recorded there; run the jobs first, or name their --run-dir");
        }
        return phase;
    }

    private RunStatus statusOf(Phase ofMaster) {
        if (ofMaster.hasMaster() || ofMaster.isOver()) {
            return new RunStatus(
                    view.state(),
                    view.logs(),
                    ofMaster.isOver() ? PhaseDetector.ofJournal(view.state()) : ofMaster,
                    Instant.now(),
                    null);
        }
        String text = "The master's batch job is " + (ofMaster == Phase.QUEUED ? "queued" : "starting") + " again";
        return new RunStatus(view.state(), view.logs(), ofMaster, Instant.now(), new BatchNews("", text, 0, null));
    }

    private RunStatus statusOf(SubmissionFiles files, PhaseDetector.Finding finding) {
        Submission submission = files.submission().orElse(null);
        boolean recorded = view.generation() > 0;
        boolean begun = recorded && submission != null && folder.latestWriter() > submission.masterBefore();
        journalIsOwn = begun || (recorded && submission != null && submission.resume());
        int unlisted = journalIsOwn || submission == null ? 0 : submission.jobs();
        RunState state = journalIsOwn ? view.state() : new RunState();
        JobLogs logs = journalIsOwn ? view.logs() : JobLogs.of(state);
        String text = finding.text();
        if (!finding.phase().isOver()) {
            return new RunStatus(
                    state,
                    logs,
                    finding.phase(),
                    Instant.now(),
                    new BatchNews(finding.batchJob(), text, unlisted, null));
        }
        if (begun && submission != null) {
            BatchNews news = text.isEmpty() || files.isOutdated(submission)
                    ? null
                    : new BatchNews("", Character.toUpperCase(text.charAt(0)) + text.substring(1), 0, finding.status());
            return new RunStatus(state, logs, PhaseDetector.ofJournal(state), Instant.now(), news);
        }
        text = "The submitted run never began" + (text.isEmpty() ? "; see " + files.output() : ": " + text);
        return new RunStatus(
                state, logs, Phase.ENDED, Instant.now(), new BatchNews("", text, unlisted, finding.status()));
    }
}
