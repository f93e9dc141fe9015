package taskfarm.master;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import taskfarm.client.LaunchMarker;
import taskfarm.client.PhaseDetector;
import taskfarm.input.ReadPosition;
import taskfarm.job.BatchJob;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.joblist.EarlierRun;
import taskfarm.joblist.ListComparison;
import taskfarm.joblist.RunConfig;
import taskfarm.joblist.RunPlan;
import taskfarm.joblist.StoredRun;
import taskfarm.journal.Journal;
import taskfarm.journal.KeptStderr;
import taskfarm.journal.Lease;
import taskfarm.journal.LeaseRecord;
import taskfarm.journal.RunFolder;
import taskfarm.os.FarmError;
import taskfarm.os.Folders;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;
import taskfarm.os.Threads;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.state.DependencyGraph;
import taskfarm.state.RunState;

/** A run that is ready for its master: it holds the folder's lease, and the journal and the state hold today's list. */
public final class LeasedRun implements AutoCloseable {
    /** Keys stay exact in any JSON reader. */
    private static final long KEYS = 1L << 53;

    private static final Duration LOOK_FOR_OUTPUT = Duration.ofSeconds(5);

    private final RunConfig config;
    private final Origin origin;
    private final Notices notices;
    private RunState state = new RunState();
    private CommandTemplate template;
    private Journal journal = Journal.NONE;
    private @Nullable Lease lease;
    private PhaseDetector.@Nullable Crash crash;
    private @Nullable StoredRun stored;
    private int resumedGeneration;
    private int generation;
    private boolean hasGaps;
    private boolean continuesBatchJob;
    private @Nullable RunPlan plan;
    private ReadPosition bookmark = ReadPosition.START;

    /**
     * Where this master runs.
     *
     * @param resumeCommand the shell line that would continue its work
     */
    public record Origin(BatchJob batchJob, String resumeCommand) {}

    private LeasedRun(RunConfig config, Origin origin, Notices notices) {
        this.config = config;
        this.origin = origin;
        this.notices = notices;
        this.template = config.template();
    }

    /** A mistake in the job file leaves the journal as it was. */
    public static LeasedRun open(RunConfig config, Origin origin, Notices notices) {
        LeasedRun run = new LeasedRun(config, origin, notices);
        try {
            run.prepare();
        } catch (UserError | FarmError e) {
            // A released lease tells the next master that no job is running, whatever came before it.
            run.awaitEarlierJobs();
            run.close();
            throw e;
        }
        run.awaitEarlierJobs();
        return run;
    }

    public RunConfig config() {
        return config;
    }

    public RunState state() {
        return state;
    }

    public CommandTemplate template() {
        return template;
    }

    public Journal journal() {
        return journal;
    }

    /** Null where the run goes on without a run folder. */
    public @Nullable Lease lease() {
        return lease;
    }

    public boolean resumed() {
        return resumedGeneration > 0;
    }

    /** Records which jobs are to run. Only a master does that, and not a {@code map} that just lays out its directories. */
    void select() {
        Objects.requireNonNull(plan).record(this::record);
        journal.commit();
        if (resumed() && !continuesBatchJob) {
            EarlierRun.ifOutputIsMissing(state, template, origin.resumeCommand(), LOOK_FOR_OUTPUT)
                    .forEach(notices::warn);
        }
    }

    DependencyGraph graph() {
        return Objects.requireNonNull(plan).graph();
    }

    int generation() {
        return generation;
    }

    /** How much of the job file the list holds. */
    ReadPosition bookmark() {
        return bookmark;
    }

    @Override
    public void close() {
        if (lease != null) {
            if (generation > 0 && state.finished() != null) {
                (stored == null ? new StoredRun(lease.folder(), generation, null, notices::warn) : stored)
                        .cacheAtEnd(state);
            }
            removeHostfiles(lease.folder());
            lease.close();
        }
    }

    /** Those of MPI jobs whose first host was lost, under this master or an earlier one. */
    private static void removeHostfiles(RunFolder folder) {
        try {
            Folders.delete(Raw.path(folder.ranks()));
        } catch (IOException | UncheckedIOException busy) {
            // The next master tries again.
        }
    }

    private void awaitEarlierJobs() {
        if (lease != null && crash != null) {
            new TakeoverFence(lease, notices).awaitJobsOf(crash);
        }
    }

    private void prepare() {
        RunFolder folder = config.folder();
        if (folder != null
                && (config.resume() || !config.resumesBatchJobs().isEmpty())
                && folder.latestGeneration() > 0) {
            lease = acquire(folder);
            replay(folder);
        }
        plan = new RunPlan(
                config,
                state,
                continuesBatchJob,
                folder != null && resumed() ? new KeptStderr(folder, resumedGeneration) : null);
        ListComparison listing = new ListComparison(state, template, hasGaps, plan::consider);
        bookmark = config.read(listing, notices::warn);

        Long given = config.seedKey(state.began());
        long seedKey = given == null ? ThreadLocalRandom.current().nextLong(KEYS) : given;
        String note = plan.check(
                template.inGeneration(template.logFolder(), seedKey), resumed() ? listing : null, notices::warn);
        if (lease == null) {
            lease = acquireIfPossible(folder);
        }
        if (!note.isEmpty()) {
            notices.note((config.selection().isAll() ? "resuming: " : "") + note);
        }
        if (!resumed() && lease != null) {
            EarlierRun.ifUnfinished(lease.folder()).ifPresent(notices::warn);
        }
        String logs = beginSegment();
        template = template.underMaster(logs, seedKey, lease == null ? 0 : lease.master());
        String resume = lease == null ? "" : origin.resumeCommand();
        Event began = new Event.Began(
                Instant.ofEpochMilli(System.currentTimeMillis()),
                template,
                ThisProcess.hostName(),
                origin.batchJob().id(),
                resume);
        record(began);
        listing.record(this::record);
        record(began);
        journal.commit();
        listing.warnings(config.paths().jobFile()).forEach(notices::warn);
    }

    private void replay(RunFolder folder) {
        int latest = folder.latestGeneration();
        StoredRun earlier = new StoredRun(folder, latest, null, notices::warn);
        earlier.read();
        earlier.finish();
        Event.Began last = earlier.state().began();
        continuesBatchJob = last != null && config.resumesBatchJobs().contains(last.batchJob());
        if (config.resume() || continuesBatchJob) {
            stored = earlier;
            state = earlier.state();
            resumedGeneration = latest;
            hasGaps = earlier.hasGaps();
        }
    }

    /** Returns the folder for logs, where the run folder is to have any. */
    private String beginSegment() {
        if (lease == null) {
            LaunchMarker.remove();
            notices.warn(config.requireFolderOptional()
                    + ". The run keeps no journal; give --run-dir to be able to resume it");
            return "";
        }
        RunFolder folder = lease.folder();
        generation = resumed() ? resumedGeneration : folder.latestGeneration() + 1;
        journal = lease.beginSegment(generation);
        if (!config.keepsLogsInFolder()) {
            return "";
        }
        try {
            Files.createDirectories(Raw.path(folder.logs(generation)));
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        return folder.logs(generation);
    }

    private @Nullable Lease acquireIfPossible(@Nullable RunFolder folder) {
        if (folder == null) {
            return null;
        }
        if (config.needsFolder() || folder.whyUnwritable().isEmpty()) {
            return acquire(folder);
        }
        // Another user's run of this list would have its logs overwritten.
        if (Files.isReadable(folder.path())) {
            new PhaseDetector(folder, ThisProcess.environment()).requireNoMaster();
        }
        return null;
    }

    private Lease acquire(RunFolder folder) {
        try {
            Files.createDirectories(folder.path());
            folder.checkFormat();
            PhaseDetector last = new PhaseDetector(folder, ThisProcess.environment());
            while (true) {
                awaitVacancy(folder, last);
                try {
                    Lease taken = Lease.acquire(
                            folder,
                            last.master() + 1,
                            LeaseRecord.ofThisProcess(ThisProcess.hostName(), origin.batchJob(), config.hostTimeout()));
                    crash = last.crash();
                    LaunchMarker.remove();
                    return taken;
                } catch (FileAlreadyExistsException outrun) {
                    Threads.pause(Lease.RENEWAL.dividedBy(10));
                }
            }
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
    }

    /** Refuses where another master lives, and waits out the lease of a silent one on another host. */
    private void awaitVacancy(RunFolder folder, PhaseDetector last) {
        Duration left = last.requireNoMaster();
        if (!left.isZero()) {
            notices.note(folder.name() + ": its master, " + last.describeMaster() + ", is silent; waiting "
                    + Units.duration(left) + " for its lease to run out");
        }
        for (; !left.isZero(); left = last.requireNoMaster()) {
            Threads.pause(Lease.RENEWAL);
        }
    }

    private void record(Event event) {
        journal.append(event);
        state.apply(event);
    }

    private static FarmError unwritable(RunFolder folder, IOException cause) {
        String why = folder.whyUnwritable();
        return new FarmError(
                folder.name()
                        + (why.isEmpty()
                                ? ": can't write the run folder (" + FarmError.reason(cause) + "); make room, or"
                                : ": the run folder " + why + "; mend that, or")
                        + " choose another with --run-dir",
                cause);
    }
}
