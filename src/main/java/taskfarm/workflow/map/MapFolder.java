package taskfarm.workflow.map;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import taskfarm.client.RunHandle;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.joblist.RunConfig;
import taskfarm.master.LeasedRun;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.PathNames;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.remote.SownRunRecord;

/** Brings NAME/ up to date with a plan, so that {@code --resume} runs just what is new, changed or unfinished. */
public final class MapFolder {
    private final MapPlan plan;
    private final Map<String, String> environment;
    private final Notices notices;

    public MapFolder(MapPlan plan, Map<String, String> environment, Notices notices) {
        this.plan = plan;
        this.environment = environment;
        this.notices = notices;
    }

    /**
     * Opens a run here or through a backend. The directories are made under its lease, with the seeds that it gives.
     */
    public LeasedRun open(RunConfig config, LeasedRun.Origin origin) {
        try {
            requireSameRemote("");
            new RunHandle(plan.paths(), environment).requireVacant();
            requireSameTemplate();
            new MapJobFile("", plan.template().digest()).write(plan);
            LeasedRun run = LeasedRun.open(config, origin, notices);
            try {
                layOut(run);
            } catch (IOException | RuntimeException e) {
                run.close();
                throw e;
            }
            return run;
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /**
     * Prepares a run on a remote, whose journal and directories can't be changed from here. Returns whether any
     * directory is new.
     */
    public boolean prepareToSow(String remote) {
        if (plan.seedsTemplate()) {
            throw new UserError("--template: `{seed}` can't be filled in files for --remote, which draws the seeds;"
                    + " pass it as an argument, or read $SCHEDULER_SEED");
        }
        try {
            requireSameRemote(remote);
            MapJobFile current = new MapJobFile(remote, plan.template().digest());
            // With the job file gone, nothing says which template the results over there came from.
            if (wasSown() && MapJobFile.read(plan).isEmpty()) {
                throw new UserError(plan.name() + ": it was removed here, but its results on " + remote
                        + " would pass for new ones; choose another NAME");
            }
            if (wasSown() && !MapJobFile.read(plan).orElseThrow().template().equals(current.template())) {
                throw new UserError(plan.name() + ": its directories on " + remote + " were made from another template;"
                        + " put the template back as it was, or choose another NAME");
            }
            current.write(plan);
            BitSet outdated = outdated(row -> 0);
            make(outdated, row -> 0);
            return !outdated.isEmpty();
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** What {@code reap} knows the map by. */
    public String sownName() {
        return plan.name().replaceAll("[^\\w.+=,@-]|^[.-]", "_");
    }

    /** The {@code --exclude} pattern for what is not copied to the remote. */
    public String notSown() {
        return "/" + plan.name().replaceAll("[*?\\[\\\\]", "\\\\$0") + "/" + CombinationDirectory.EARLIER + "/";
    }

    public boolean hasJournal() {
        return plan.paths().requiredFolder().latestGeneration() > 0;
    }

    private boolean wasSown() {
        return SownRunRecord.read(Sower.realTree(plan.paths().launchDirectory()), sownName())
                .isPresent();
    }

    /**
     * Refuses to move a map between this host and a remote, or between remotes. Each has a journal of its own, and
     * would run everything again over the other's results.
     */
    private void requireSameRemote(String remote) throws IOException {
        if (Files.exists(plan.folder()) && !Files.isDirectory(plan.folder())) {
            throw new UserError(plan.name() + ": this is a file; the first word is the NAME of a folder for the map,"
                    + " and the EXECUTABLE comes second");
        }
        String before = MapJobFile.read(plan).map(MapJobFile::remote).orElse(remote);
        if (!before.equals(remote) && (hasJournal() || wasSown())) {
            throw new UserError(plan.name() + ": this map runs "
                    + (before.isEmpty() ? "without --remote" : "with --remote " + before)
                    + "; keep to that, or choose another NAME");
        }
    }

    /**
     * Refuses a changed template where jobs have succeeded. Even an editor's swap file changes a template, and finished
     * work must not be discarded silently for that.
     */
    private void requireSameTemplate() throws IOException {
        if (!hasJournal() || !plan.hasDirectories()) {
            return;
        }
        Set<String> succeeded = new HashSet<>();
        RunState state = new RunHandle(plan.paths(), environment).journal().state();
        for (JobRecord record : successes(state)) {
            succeeded.add(PathNames.lastPart(record.job().place()));
        }
        List<String> stale = new ArrayList<>();
        for (int row = 0; row < plan.size(); row++) {
            Combination combination = plan.combination(row);
            if (succeeded.contains(combination.directory())
                    && new CombinationDirectory(plan, combination).differsInTemplate()) {
                stale.add(combination.directory());
            }
        }
        if (!stale.isEmpty()) {
            throw new UserError(plan.name() + ": the template has changed since " + Units.count(stale.size(), "job")
                    + " succeeded, such as " + plan.name() + "/" + stale.get(0) + "; put it back as it was, choose"
                    + " another NAME, or remove the directories of the jobs that are to run again");
        }
    }

    private void layOut(LeasedRun run) throws IOException {
        List<JobRecord> jobs = run.state().inFileOrder();
        for (int row = 0; row < plan.size(); row++) {
            if (jobs.size() != plan.size()
                    || !plan.isJobOf(plan.combination(row), jobs.get(row).job())) {
                throw new UserError(plan.jobFile() + ": another command changed it just now; try again after that one");
            }
        }
        IntUnaryOperator seeds = row -> run.template().seed(jobs.get(row).job().serial());
        BitSet outdated = outdated(seeds);
        revokeSuccesses(run, outdated);
        make(outdated, seeds);
    }

    /**
     * Runs before the directories are replaced, so that a kill leaves no success without its files. It also covers jobs
     * that are not listed now, as they may come back to the list.
     */
    private void revokeSuccesses(LeasedRun run, BitSet outdated) {
        List<JobRecord> successes = successes(run.state());
        if (successes.isEmpty()) {
            return;
        }
        Set<String> directories = new HashSet<>();
        outdated.stream().forEach(row -> directories.add(plan.combination(row).directory()));
        for (JobRecord record : successes) {
            if (directories.contains(PathNames.lastPart(record.job().place()))) {
                Event revoked =
                        new Event.Revoked(record.job().serial(), record.lastAttemptId(), "its directory was made anew");
                run.journal().append(revoked);
                run.state().apply(revoked);
            }
        }
        run.journal().commit();
        run.journal().sync();
    }

    private BitSet outdated(IntUnaryOperator seeds) throws IOException {
        BitSet rows = new BitSet();
        for (int row = 0; row < plan.size() && plan.hasDirectories(); row++) {
            rows.set(row, !new CombinationDirectory(plan, plan.combination(row)).isCurrent(seeds.applyAsInt(row)));
        }
        return rows;
    }

    private void make(BitSet rows, IntUnaryOperator seeds) throws IOException {
        int setAside = 0;
        for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            setAside += new CombinationDirectory(plan, plan.combination(row)).make(seeds.applyAsInt(row)) ? 1 : 0;
        }
        if (setAside > 0) {
            notices.note("the command or template of " + Units.count(setAside, "job") + " has changed; the files from"
                    + " before are now in " + plan.name() + "/" + CombinationDirectory.EARLIER);
        }
    }

    private static List<JobRecord> successes(RunState state) {
        List<JobRecord> records = new ArrayList<>();
        for (int serial = 1; serial <= state.lastSerial(); serial++) {
            JobRecord record = state.find(serial);
            if (record != null && record.state() == State.SUCCEEDED) {
                records.add(record);
            }
        }
        return records;
    }

    private FarmError unwritable(IOException cause) {
        return new FarmError(
                plan.name() + ": can't make the map's files (" + FarmError.reason(cause)
                        + "); make room or mend the permissions, and ask again",
                cause);
    }
}
