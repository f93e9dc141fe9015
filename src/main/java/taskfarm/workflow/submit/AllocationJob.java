package taskfarm.workflow.submit;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.agent.AgentProcess;
import taskfarm.agent.Standby;
import taskfarm.batch.BatchRequest;
import taskfarm.client.Allocations;
import taskfarm.job.BatchJob;
import taskfarm.journal.Claim;
import taskfarm.journal.ClaimWatch;
import taskfarm.journal.Mailbox;
import taskfarm.journal.SubmissionFiles;
import taskfarm.journal.SubmissionFiles.End;
import taskfarm.journal.SubmissionFiles.StartedJob;
import taskfarm.master.HostAllocation;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.Terminal;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.UserError;
import taskfarm.protocol.Contact;
import taskfarm.workflow.pool.Join;

/**
 * What a batch job of {@code --allocations} does: it lends its hosts to the run, and stands by to start the master. That
 * is a process of its own, so the jobs on its host outlive it like any others.
 */
public final class AllocationJob {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final int FAILURES_IN_A_ROW = 3;

    private final SubmittedJob job;
    private final SubmissionFiles files;
    private final @Nullable String failedSetup;
    private final Terminal terminal;
    private final Allocations allocations;
    private final ClaimWatch claims;
    private final MasterLauncher masters;
    private StartedJob record = new StartedJob("", 0, 0, 0, StartedJob.RUNNING, false, 0, "");

    /** @param masterWords the words of {@code bin/scheduler} for the master with a number */
    public AllocationJob(
            SubmittedJob job,
            IntFunction<List<String>> masterWords,
            Map<String, String> environment,
            Terminal terminal) {
        this.job = job;
        this.files = job.files();
        this.failedSetup = environment.get(BatchRequest.FAILED_SETUP);
        this.terminal = terminal;
        this.allocations = new Allocations(files, job.submission(), environment);
        this.claims = new ClaimWatch(files, job.submission().masterBefore());
        this.masters = new MasterLauncher(masterWords, environment, files);
    }

    /**
     * Returns the batch job's exit status.
     *
     * @param hosts finds the allocation, and checks the run's options on this host
     */
    public int run(
            Supplier<HostAllocation> hosts, Instant launched, @Nullable Duration walltime, Duration hostTimeout) {
        job.endIfSubmittedAnew();
        endIfForeign(claims.latest());
        OptionalInt skipped = job.skipIfEnded(terminal);
        if (skipped.isPresent()) {
            allocations.removeQueued(position -> position > job.position(), terminal);
            return skipped.getAsInt();
        }
        int status;
        try {
            if (failedSetup != null) {
                throw new UserError("--setup failed on " + ThisProcess.hostName() + ": " + failedSetup);
            }
            HostAllocation allocation = hosts.get();
            BatchJob own = job.batchJob(allocation.batchJob());
            record = new StartedJob(
                    own.id(),
                    files.folder().latestMaster(),
                    hostTimeout.toSeconds(),
                    0,
                    StartedJob.RUNNING,
                    false,
                    own.starts(),
                    "");
            files.write(job.position(), record);
            terminal.note("allocation " + job.position() + " of at most "
                    + job.submission().links());
            status = work(allocation, allocation.end(launched, walltime), hostTimeout);
        } catch (UserError | FarmError e) {
            leave(record.failed(ExitStatus.of(e), String.valueOf(e.getMessage())));
            throw e;
        }
        leave(record.ended(status, false));
        return status == ExitStatus.OK ? files.end().map(End::status).orElse(status) : status;
    }

    private int work(HostAllocation allocation, @Nullable Instant end, Duration hostTimeout) {
        Standby standby = new Standby(claims::latest, masters::run, hostTimeout, end);
        standby.start();
        try {
            Contact contact = awaitMaster(standby);
            if (contact == null) {
                return ExitStatus.OK;
            }
            String file = files.writeContact(
                    job.position(),
                    AgentProcess.forOwnAllocation(contact, job.position()).toBytes());
            return new Join(terminal).work(file, allocation, end);
        } finally {
            standby.close();
            masters.close();
            files.removeContact(job.position());
        }
    }

    /** Returns null where the submission ends first. The first master may take long to read its list. */
    private @Nullable Contact awaitMaster(Standby standby) {
        for (; standby.failures() < FAILURES_IN_A_ROW; Threads.pause(LOOK_AGAIN)) {
            Claim claim = claims.latest();
            endIfForeign(claim);
            if (claim.standing() == Claim.Standing.OVER || claim.standing() == Claim.Standing.FOREIGN) {
                return null;
            }
            Path file = new Mailbox(files.folder(), claim.master(), 0).contact();
            Contact contact = claim.standing() == Claim.Standing.HELD ? AgentProcess.read(Raw.of(file)) : null;
            if (contact != null) {
                return contact;
            }
        }
        throw new FarmError("no master came up on " + ThisProcess.hostName() + "; see " + files.output());
    }

    private void endIfForeign(Claim claim) {
        if (claim.standing() == Claim.Standing.FOREIGN && files.end().isEmpty()) {
            stop(ExitStatus.OUT_OF_TIME, "the submission stopped, as another run has used its run folder meanwhile");
        }
    }

    /** Each writes its own record before it reads the others', so the last of several that leave together sees them all. */
    private void leave(StartedJob ended) {
        files.write(job.position(), ended);
        List<StartedJob> started = List.copyOf(allocations.started().values());
        int limit = Math.min(FAILURES_IN_A_ROW, job.submission().links());
        if (!ended.failure().isEmpty()
                && files.end().isEmpty()
                && started.size() >= limit
                && started.stream().skip(started.size() - limit).noneMatch(each -> each.failure()
                        .isEmpty())) {
            stop(
                    ended.status(),
                    "the run stopped, as " + (limit == 1 ? "its allocation" : limit + " allocations in a row")
                            + " failed to start: " + ended.failure());
        } else if (files.end().isEmpty()) {
            allocations.releaseIfNoneRuns();
        }
    }

    private void stop(int status, String reason) {
        files.end(status, reason);
        allocations.removeQueued(position -> position != job.position(), terminal);
    }
}
