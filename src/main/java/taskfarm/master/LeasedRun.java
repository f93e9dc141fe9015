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
import taskfarm.state.CriticalPath;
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
    private @Nullable Predecessor predecessor;

    /** Whether an earlier master of the submission may have left jobs running, for all that is known so far. */
    private boolean mayInheritJobs;

    /**
     * Where this master runs.
     *
     * @param resumeCommand the shell line that would continue its work
     * @param candidacy null except under {@code --allocations}
     */
    public record Origin(
            BatchJob batchJob,
            String resumeCommand,
            @Nullable Candidacy candidacy) {
        public Origin(BatchJob batchJob, String resumeCommand) {
            this(batchJob, resumeCommand, null);
        }
    }

    /**
     * The one claim that a master of {@code --allocations} tries for.
     *
     * @param masterBefore the folder's latest master when the run was submitted
     */
    public record Candidacy(int submission, int masterBefore, int master) {}

    /** The master whose run this one has taken over; see {@link Master#adopt}. */
    record Predecessor(Instant lastSeen, boolean endedInOrder) {}

    /** Another candidate has made the claim first. */
    public static final class Outrun extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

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
        if (predecessor != null) {
            return;
        }
        Objects.requireNonNull(plan).record(this::record);
        journal.commit();
        if (resumed() && !continuesBatchJob) {
            EarlierRun.ifOutputIsMissing(state, template, origin.resumeCommand(), LOOK_FOR_OUTPUT)
                    .forEach(notices::warn);
        }
    }

    DependencyGraph graph() {
        if (plan != null) {
            return plan.graph();
        }
        DependencyGraph graph = new DependencyGraph(template);
        state.inFileOrder().forEach(record -> graph.add(record.job()));
        CriticalPath.measure(graph);
        return graph;
    }

    /** Null unless it has taken a run over. */
    @Nullable
    Predecessor predecessor() {
        return predecessor;
    }

    /** Its number under {@code --allocations}; else 0. */
    int submission() {
        return origin.candidacy() == null ? 0 : origin.candidacy().submission();
    }

    /** Whether a log that exists may be that of an earlier attempt. A takeover changes nothing about that. */
    boolean keepsLogs() {
        return resumed() && (predecessor == null || config.resume());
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
        if (lease != null
                && state.finished() == null
                && (mayInheritJobs || !state.roster().hosts().isEmpty())) {
            lease.handOver();
        } else if (lease != null) {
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
        Candidacy candidacy = origin.candidacy();
        if (folder != null && candidacy != null) {
            lease = claim(folder, candidacy);
            if (config.resume() ? folder.latestGeneration() > 0 : folder.latestWriter() > candidacy.masterBefore()) {
                replay(folder);
            }
            mayInheritJobs = false;
            if (predecessor != null) {
                return;
            }
        } else if (folder != null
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
        Event.Bookmarked planned = earlier.state().roster().bookmark();
        if (planned != null && planned.submission() == submission()) {
            takeOver(earlier, latest);
            return;
        }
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

    /** It neither reads the job file nor interrupts any job: the run is the same, with another master. */
    private void takeOver(StoredRun earlier, int latest) {
        stored = earlier;
        state = earlier.state();
        resumedGeneration = latest;
        crash = null;
        Event.Began began = Objects.requireNonNull(state.began());
        template = began.template();
        predecessor = new Predecessor(Objects.requireNonNull(state.totals().lastEvent()), state.finished() != null);
        earlier.cache();
        beginSegment();
        record(new Event.TookOver(
                Instant.ofEpochMilli(System.currentTimeMillis()),
                ThisProcess.hostName(),
                origin.batchJob().id(),
                earlier.position()));
        record(began);
        journal.commit();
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
                    Lease taken = take(folder, last.master() + 1);
                    crash = last.crash();
                    return taken;
                } catch (FileAlreadyExistsException outrun) {
                    Threads.pause(Lease.RENEWAL.dividedBy(10));
                }
            }
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
    }

    /** Its standby has found the last master gone. Only one from before the submission is waited for, as by any run. */
    private Lease claim(RunFolder folder, Candidacy candidacy) {
        try {
            folder.checkFormat();
            if (candidacy.master() - 1 <= candidacy.masterBefore() && folder.latestMaster() < candidacy.master()) {
                PhaseDetector last = new PhaseDetector(folder, ThisProcess.environment());
                awaitVacancy(folder, last);
                crash = last.crash();
            }
            if (folder.latestMaster() + 1 != candidacy.master()) {
                throw new Outrun();
            }
            mayInheritJobs = true;
            return take(folder, candidacy.master());
        } catch (FileAlreadyExistsException quicker) {
            throw new Outrun();
        } catch (IOException e) {
            throw unwritable(folder, e);
        } catch (UserError inUse) {
            throw folder.latestMaster() < candidacy.master() ? inUse : new Outrun();
        }
    }

    private Lease take(RunFolder folder, int master) throws IOException {
        Lease taken = Lease.acquire(
                folder,
                master,
                LeaseRecord.ofThisProcess(
                        ThisProcess.hostName(), origin.batchJob(), config.hostTimeout(), submission()));
        LaunchMarker.remove();
        return taken;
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
