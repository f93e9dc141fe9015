package taskfarm.client;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Backend;
import taskfarm.batch.BatchState;
import taskfarm.job.BatchJob;
import taskfarm.journal.JournalReader;
import taskfarm.journal.Lease;
import taskfarm.journal.LeaseRecord;
import taskfarm.journal.RunFolder;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.journal.SubmissionFiles.Submission;
import taskfarm.os.ExitStatus;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.state.RunState;

/**
 * Decides, for every command, whether a run is queued, starting, live, suspended, ended or dead.
 *
 * <p>There are four witnesses: the master's claim file, the batch system, the submission's files, and the launcher's
 * marker. The claim comes first, because it costs the batch system nothing. Silence alone proves little, since a master
 * may be suspended, or stalled by its file system. So a silent master counts as dead only where the batch system doesn't
 * explain the silence, and nothing that showed it alive is younger than its lease. Only the farm's own word is taken for
 * a success, because batch systems report 0 for jobs that they have killed.
 *
 * <p>One thread uses a detector. It may ask as often as it likes.
 */
public final class PhaseDetector {
    /** This is longer than the batch system is given to take a job. */
    private static final Duration SUBMITTER_PATIENCE = Duration.ofMinutes(6);
    /** Another user may have written the claim, and its id becomes an argument of a command. */
    private static final String BATCH_ID = "\\w[\\w.\\[\\]@;-]*";

    private final RunFolder folder;
    private final BatchStates batch;
    private LeaseMonitor lease;
    private LeaseMonitor.Sign sign = LeaseMonitor.Sign.RELEASED;
    private Optional<StartedJob> lastStarted = Optional.empty();
    private List<Integer> lastUnfinished = List.of();

    /**
     * Where a submission stands, leaving aside whether its master holds the lease.
     *
     * @param batchJob the one that it waits for; empty where there is none
     * @param text why it waits; or why it is over, which is empty where the run itself says it all
     * @param status its exit status, once it is over
     */
    public record Finding(Phase phase, String batchJob, String text, int status) {
        static Finding waiting(Phase phase, String batchJob, String text) {
            return new Finding(phase, batchJob, text, 0);
        }

        static Finding over(int status, String reason) {
            return new Finding(Phase.ENDED, "", reason, status);
        }
    }

    /**
     * A master that ended without releasing its lease, so that its jobs may still be running.
     *
     * @param here whether it was a process of this host, and so is known to be dead
     */
    public record Crash(boolean here, Duration term, Instant lastRenewal) {}

    public PhaseDetector(RunFolder folder, Map<String, String> environment) {
        this.folder = folder;
        this.batch = new BatchStates(environment);
        this.lease = new LeaseMonitor(folder, 0);
    }

    /** The phase as far as the folder's latest master shows it. The first call may take a few seconds. */
    public Phase ofMaster() {
        Phase phase;
        do {
            int latest = folder.latestMaster();
            if (latest != lease.master()) {
                lease = new LeaseMonitor(folder, latest);
            }
            phase = ofSameMaster();
            // A master that came while this looked must not pass for dead.
        } while (!phase.hasMaster() && folder.latestMaster() != lease.master());
        return phase;
    }

    /**
     * The same for the master that {@link #ofMaster} last found, even if another run has come since. Under {@code
     * --allocations} it follows that master's successors, and the run is live between two of them.
     */
    public Phase ofSameMaster() {
        sign = lease.look();
        while (submission() > 0 && sign != LeaseMonitor.Sign.RELEASED && Lease.exists(folder.claimFile(master() + 1))) {
            lease = new LeaseMonitor(folder, master() + 1);
            sign = lease.look();
        }
        if (awaitsSuccessor()) {
            return Phase.LIVE;
        }
        return switch (sign) {
            case RELEASED -> Phase.ENDED;
            case GONE_HERE -> Phase.DEAD;
            case RENEWED -> {
                batch.expectNews();
                yield Phase.LIVE;
            }
            case RUNNING_HERE -> isSuspendedHere() ? Phase.SUSPENDED : Phase.LIVE;
            case SILENT -> ofSilentMaster();
        };
    }

    /** A run without a master has ended if its journal has a last record, however the lease was given up. */
    static Phase ofJournal(RunState state) {
        return state.finished() == null ? Phase.DEAD : Phase.ENDED;
    }

    /** The number of the master that was last looked at; 0 where the folder never had one. */
    public int master() {
        return lease.master();
    }

    /** The number of that master's submission under {@code --allocations}; else 0. */
    public int submission() {
        LeaseRecord record = lease.record();
        return record == null ? 0 : record.submission();
    }

    /** Who that master is, for a message. */
    public String describeMaster() {
        LeaseRecord record = lease.record();
        return record == null ? "a master that is just starting" : record.describe();
    }

    /** Refuses a folder whose master is known to live. Returns how long a silent one must still be waited for. */
    public Duration requireNoMaster() {
        Phase phase = ofMaster();
        if (phase == Phase.SUSPENDED || masterShowsLife() || awaitsSuccessor()) {
            throw inUse(phase);
        }
        return sign == LeaseMonitor.Sign.SILENT ? lease.leaseLeft() : Duration.ZERO;
    }

    /** Null unless the master that was last looked at is gone without having released its lease. */
    public @Nullable Crash crash() {
        LeaseRecord record = lease.record();
        return record == null || record.released()
                ? null
                : new Crash(sign == LeaseMonitor.Sign.GONE_HERE, record.term(), record.renewed());
    }

    /** Where a submission stands. It may ask the batch system. */
    public Finding ofSubmission(SubmissionFiles files) {
        Submission submission = files.submission().orElse(null);
        Optional<Finding> end = files.end().map(over -> Finding.over(over.status(), over.reason()));
        if (submission == null || submission.batchJobs().isEmpty()) {
            return end.orElseGet(() -> ofUnsubmitted(files));
        }
        if (submission.allocations() > 0) {
            return ofAllocations(files, submission, end);
        }
        List<String> ids = submission.batchJobs();
        int latest = Math.min(files.latestStarted(submission), ids.size());
        Optional<StartedJob> started = files.started(latest);
        if (!started.equals(lastStarted)) {
            lastStarted = started;
            batch.expectNews();
        }
        int status = started.map(StartedJob::status).orElse(StartedJob.RUNNING);
        if (end.isPresent()) {
            boolean stillThere = started.isPresent()
                    && status == StartedJob.RUNNING
                    && holdsNodes(batch.state(submission.backend(), ids.get(latest - 1)));
            return stillThere ? ending(ids.get(latest - 1)) : end.get();
        }
        boolean left = started.filter(StartedJob::hasLeft).isPresent();
        for (int number = left ? latest + 1 : Math.max(1, latest); number <= ids.size(); number++) {
            BatchState state = batch.state(submission.backend(), ids.get(number - 1));
            if (!(state instanceof BatchState.Ended)) {
                return ofBatchJob(files, submission, number, state);
            }
        }
        return left && latest == ids.size() ? Finding.over(status, "") : afterAllBatchJobs(files, submission);
    }

    /**
     * Whether this batch job still runs, by a fresh answer, though its master has crashed in it. That is never so for a
     * job that is suspended or has started again, nor where the batch system can't tell its starts apart.
     */
    boolean outlivesItsMaster(String id) {
        LeaseRecord record = lease.record();
        if (record == null
                || record.batchJob().starts() == 0
                || !id.equals(record.batchJob().backendId())) {
            return false;
        }
        batch.forget(id);
        return ofMaster() == Phase.DEAD
                && lease.leaseLeft().isZero()
                && askAbout(record)
                        .equals(new BatchState.Running(record.batchJob().starts()));
    }

    /** How long a run that was just launched on this host may take until it holds the lease. */
    Duration longestStart() {
        return sign == LeaseMonitor.Sign.SILENT ? LaunchMarker.LONGEST_TAKEOVER : LaunchMarker.LONGEST_START;
    }

    /** Whether the master was seen alive at the last look, and is not merely believed to be. */
    boolean masterShowsLife() {
        return sign == LeaseMonitor.Sign.RENEWED || sign == LeaseMonitor.Sign.RUNNING_HERE;
    }

    boolean masterAnswersRequests() {
        LeaseRecord record = lease.record();
        return record != null && record.answersRequests();
    }

    BatchStates batch() {
        return batch;
    }

    UserError inUse(Phase phase) {
        return new UserError(folder.name() + ": this run folder is in use by " + describeMaster()
                + (phase == Phase.SUSPENDED ? ", which is suspended" : "")
                + "; wait for that run, stop it with `scheduler cancel`, or choose another --run-dir");
    }

    /** Whether the master is gone, and an allocation runs that will start the next while its jobs are still kept. */
    private boolean awaitsSuccessor() {
        if (submission() == 0
                || sign == LeaseMonitor.Sign.RELEASED
                || masterShowsLife()
                || lease.leaseLeft().isZero()) {
            return false;
        }
        SubmissionFiles files = new SubmissionFiles(folder, submission());
        return files.submission()
                .filter(submitted -> new Allocations(files, submitted, batch).anyRuns())
                .isPresent();
    }

    /** The running batch jobs come first, and among those the master's, which may have to be given back. */
    private Finding ofAllocations(SubmissionFiles files, Submission submission, Optional<Finding> end) {
        Allocations allocations = new Allocations(files, submission, batch);
        Map<Integer, StartedJob> started = allocations.started();
        LeaseRecord record = lease.record();
        String ofMaster = record == null ? "" : record.batchJob().id();
        List<Integer> positions = new ArrayList<>();
        started.forEach((position, job) -> {
            if (position <= submission.batchJobs().size()
                    && (end.isEmpty() ? !job.hasLeft() : job.status() == StartedJob.RUNNING)) {
                positions.add(job.batchJob().equals(ofMaster) ? 0 : positions.size(), position);
            }
        });
        if (!positions.equals(lastUnfinished)) {
            lastUnfinished = List.copyOf(positions);
            batch.expectNews();
        }
        for (int lane = 1; lane <= submission.lanes() && end.isEmpty(); lane++) {
            positions.addAll(allocations.toComeInLaneOf(lane));
        }
        Optional<Finding> stranded = Optional.empty();
        for (int position : positions) {
            BatchState state = allocations.state(position);
            if (end.isPresent() ? holdsNodes(state) : !(state instanceof BatchState.Ended)) {
                Finding finding = ofBatchJob(files, submission, position, state);
                if (!finding.phase().isOver()) {
                    return finding;
                }
                stranded = Optional.of(finding);
            }
        }
        if (end.isEmpty() && submission.batchJobs().size() < submission.links()) {
            return ofUnsubmitted(files);
        }
        return end.isPresent()
                ? end.get()
                : stranded.orElseGet(() -> afterAllAllocations(files, submission, allocations));
    }

    /** No allocation's own exit status is the run's, so that comes from the last master's journal. */
    private Finding afterAllAllocations(SubmissionFiles files, Submission submission, Allocations allocations) {
        Collection<StartedJob> started = allocations.started().values();
        Optional<End> end = files.end();
        if (end.isPresent()) {
            return Finding.over(end.get().status(), end.get().reason());
        } else if (folder.latestWriter() > submission.masterBefore() && !files.isOutdated(submission)) {
            return JournalReader.finished(folder.segment(folder.latestGeneration(), folder.latestWriter()))
                    .map(finished -> Finding.over(finished.status(), ""))
                    .orElse(Finding.over(
                            ExitStatus.FARM_FAILED,
                            "its last allocation is gone without a word from the farm; see " + files.output()));
        }
        return started.stream()
                .filter(job -> !job.failure().isEmpty())
                .findFirst()
                .map(job -> Finding.over(job.status(), job.failure()))
                .orElseGet(() -> withoutAWord(submission, 1, files.outputOfLane(1)));
    }

    /** Ctrl-Z stops a process too, but its jobs go on. */
    private boolean isSuspendedHere() {
        LeaseRecord record = lease.record();
        return record != null && record.process().isStopped() && askAbout(record) instanceof BatchState.Suspended;
    }

    private Phase ofSilentMaster() {
        LeaseRecord record = lease.record();
        if (record == null) {
            return Phase.DEAD;
        }
        BatchState state = askAbout(record);
        if (lease.look() != LeaseMonitor.Sign.SILENT) {
            return ofSameMaster(); // It has woken or ended while the batch system answered.
        } else if (state instanceof BatchState.Suspended) {
            lease.excuseSilence();
            return Phase.SUSPENDED;
        } else if (state instanceof BatchState.Queued) {
            return Phase.QUEUED;
        } else if (hasStartedAgain(record, state)) {
            return Phase.STARTING;
        }
        boolean believed =
                state instanceof BatchState.Running || (lease.hasSeenAlive() && !(state instanceof BatchState.Ended));
        return believed && !lease.leaseLeft().isZero() ? Phase.LIVE : Phase.DEAD;
    }

    private static boolean hasStartedAgain(LeaseRecord record, BatchState state) {
        int before = record.batchJob().starts();
        return before > 0 && state instanceof BatchState.Running running && running.starts() > before;
    }

    private BatchState askAbout(LeaseRecord record) {
        BatchJob job = record.batchJob();
        return Backend.NAMES.contains(job.system()) && job.backendId().matches(BATCH_ID)
                ? batch.state(job.system(), job.backendId())
                : new BatchState.Unknown("it runs in no batch job");
    }

    private Finding ofBatchJob(SubmissionFiles files, Submission submission, int number, BatchState state) {
        String id = submission.batchJobs().get(number - 1);
        String job = "batch job " + id
                + (submission.links() == 1 ? "" : " (allocation " + number + " of at most " + submission.links() + ")");
        if (state instanceof BatchState.Queued queued && queued.stranded()) {
            return Finding.over(
                    ExitStatus.FARM_FAILED,
                    job + " will never start: " + queued.reason()
                            + "; submit the run anew, or clear the queue with `scheduler cancel`");
        } else if (state instanceof BatchState.Queued queued) {
            return Finding.waiting(
                    Phase.QUEUED, id, "Queued as " + job + (queued.reason().isEmpty() ? "" : ": " + queued.reason()));
        } else if (state instanceof BatchState.Unknown unknown) {
            return Finding.waiting(
                    Phase.QUEUED, id, "Submitted as " + job + ", whose state is unknown: " + unknown.why());
        } else if (state instanceof BatchState.Suspended) {
            return Finding.waiting(Phase.STARTING, id, "Batch job " + id + " is suspended, with no master up");
        }
        int master = folder.latestMaster();
        LeaseRecord record = lease.record();
        boolean hadMaster = files.started(number)
                .filter(started -> master > started.masterBefore())
                .isPresent();
        boolean readsItsList =
                hadMaster && folder.latestGeneration() == 0 && ofMaster().hasMaster();
        return hadMaster && !readsItsList && (record == null || !hasStartedAgain(record, state))
                ? ending(id)
                : Finding.waiting(Phase.STARTING, id, "Batch job " + id + " is starting");
    }

    private Finding afterAllBatchJobs(SubmissionFiles files, Submission submission) {
        // The last word may have been written while the batch system answered, and a listing makes NFS show it.
        SubmissionFiles.latest(folder);
        Optional<End> end = files.end();
        if (end.isPresent()) {
            return Finding.over(end.get().status(), end.get().reason());
        }
        List<String> ids = submission.batchJobs();
        int status = files.started(ids.size()).map(StartedJob::status).orElse(StartedJob.RUNNING);
        if (status != StartedJob.RUNNING) {
            return Finding.over(status, "");
        }
        return withoutAWord(submission, ids.size(), files.output());
    }

    private Finding withoutAWord(Submission submission, int position, String output) {
        String id = submission.batchJobs().get(position - 1);
        BatchState.Ended ended = batch.state(submission.backend(), id) instanceof BatchState.Ended how
                ? how
                : BatchState.Ended.forgotten();
        int status = ended.status().orElse(0) == ExitStatus.USAGE ? ExitStatus.USAGE : ExitStatus.FARM_FAILED;
        return Finding.over(
                ended.how().equals("timeout") ? ExitStatus.OUT_OF_TIME : status,
                "batch job " + id + " is gone without a word from the farm (" + ended.how() + "); see " + output);
    }

    private Finding ofUnsubmitted(SubmissionFiles files) {
        try {
            Instant since =
                    Files.getLastModifiedTime(Raw.path(files.name(".json"))).toInstant();
            return since.plus(SUBMITTER_PATIENCE).isAfter(Instant.now())
                    ? Finding.waiting(Phase.QUEUED, "", "Being submitted")
                    : Finding.over(ExitStatus.FARM_FAILED, "`scheduler submit` was interrupted");
        } catch (IOException removed) {
            return Finding.over(ExitStatus.FARM_FAILED, "its record is gone from " + folder.name());
        }
    }

    private static Finding ending(String id) {
        return Finding.waiting(Phase.ENDING, id, "Batch job " + id + " has no master up, and has not ended yet");
    }

    private static boolean holdsNodes(BatchState state) {
        return state instanceof BatchState.Running || state instanceof BatchState.Suspended;
    }
}
