package taskfarm.joblist;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.Grant;
import taskfarm.batch.RankFit;
import taskfarm.input.Settings;
import taskfarm.job.Build;
import taskfarm.job.CommandTemplate;
import taskfarm.job.Event;
import taskfarm.job.Invocation;
import taskfarm.job.Job;
import taskfarm.job.State;
import taskfarm.journal.KeptStderr;
import taskfarm.journal.RunFolder;
import taskfarm.os.Hashes;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Units;
import taskfarm.state.JobRecord;
import taskfarm.state.RunState;

/** Finds what would go wrong with a run, and shows its first commands. It writes nothing. */
public final class PreflightCheck {
    static final int SHOWN_REASONS = 100;
    private static final int SHOWN_COMMANDS = 5;
    private static final int SHOWN_OF_A_KIND = 10;

    private final RunConfig config;
    private RunState state = new RunState();
    private final List<Job> toRun = new ArrayList<>();
    private final List<String> findings = new ArrayList<>();
    private final Map<String, Integer> countByKind = new LinkedHashMap<>();
    private final List<String> reasons = new ArrayList<>();
    private final WholeCommands wholeCommands = new WholeCommands();
    private final List<String> commands = new ArrayList<>();
    private final HashIndex expectedBy = new HashIndex(0);
    private CommandTemplate template;
    private String resumeNote = "";
    private String lastGoodDirectory = "";
    private int mistakes;

    private PreflightCheck(RunConfig config) {
        this.config = config;
        this.template = config.template();
    }

    /** Checks a run. {@code whyItCannotStart} diagnoses the executable with this absolute name. */
    public static PreflightCheck of(
            RunConfig config,
            String resumeCommand,
            Function<String, Optional<String>> whyItCannotStart,
            Consumer<String> warnings) {
        PreflightCheck check = new PreflightCheck(config);
        check.list(resumeCommand, warnings);
        for (Build build : config.template().builds()) {
            // A build for another architecture can't be judged from here.
            if (build.needs().arch().isEmpty() && config.defaults().arch().isEmpty()) {
                whyItCannotStart.apply(build.path()).ifPresent(why -> check.mistake("executables", why));
            }
        }
        check.toRun.forEach(check::inspect);
        check.wholeCommands
                .faults()
                .forEach((line, said) -> check.mistake(
                        "broken commands",
                        config.paths().jobFile() + ":" + line + ": this is no whole command (bash: " + said
                                + "); each line is a job of its own, unless it ends in a backslash"));
        return check;
    }

    /** Adds the MPI jobs that these hosts can't hold. With none, it says what the widest needs where that is more than this host has. */
    public void inspectRanks(Supplier<List<Grant>> granted) {
        List<Job> mpiJobs =
                toRun.stream().filter(job -> job.needs().ranks() > 0).toList();
        if (mpiJobs.isEmpty()) {
            return;
        }
        List<Grant> hosts = granted.get();
        Job widest = Collections.max(
                mpiJobs, Comparator.comparingLong(job -> job.needs().allCores()));
        int cpus = Runtime.getRuntime().availableProcessors();
        if (hosts.isEmpty() && widest.needs().allCores() > cpus) {
            addFinding(
                    "wide jobs",
                    config.paths().jobFile() + ":" + widest.line() + ": note: this job needs "
                            + widest.needs().allCores() + " cores, and this host has " + cpus
                            + "; `scheduler submit --dry-run` tells whether it fits the batch system's nodes");
        }
        for (Job job : hosts.isEmpty() ? List.<Job>of() : mpiJobs) {
            String why = RankFit.whyNot(job.needs(), hosts);
            if (!why.isEmpty()) {
                mistake(
                        "wide jobs",
                        config.paths().jobFile() + ":" + job.line() + ": " + why
                                + "; give it fewer ranks, or the run more cores");
            }
        }
    }

    public boolean passed() {
        return mistakes == 0;
    }

    /** The jobs that the run would start, in file order. */
    public List<Job> toRun() {
        return toRun;
    }

    /** The report to print. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>(findings);
        countByKind.forEach((kind, count) -> {
            if (count > SHOWN_OF_A_KIND) {
                lines.add("... and " + (count - SHOWN_OF_A_KIND) + " more " + kind);
            }
        });
        if (!reasons.isEmpty()) {
            lines.add("What would run, and why:");
            lines.addAll(reasons);
        }
        if (!commands.isEmpty()) {
            lines.add("The first commands:");
            lines.addAll(commands);
        }
        lines.add(config.paths().jobFile() + ": " + Units.count(state.jobs(), "job") + resumeNote + "; "
                + (passed() ? "no mistakes found" : Units.count(mistakes, "mistake")));
        return lines;
    }

    private void list(String resumeCommand, Consumer<String> warnings) {
        RunFolder folder = usableFolder();
        int generation = folder == null ? 0 : folder.latestGeneration();
        boolean resumes = folder != null && config.resume() && generation > 0;
        boolean hasGaps = false;
        if (folder != null && resumes) {
            StoredRun stored = new StoredRun(folder, generation, null, warnings);
            stored.read();
            state = stored.state();
            hasGaps = stored.hasGaps();
            state.abandon();
        } else if (folder != null) {
            folder.checkFormat();
            EarlierRun.ifUnfinished(folder).ifPresent(warnings);
        }
        Long seed = config.seedKey(state.began());
        template = template.inGeneration(
                folder == null ? "" : folder.logs(resumes ? generation : generation + 1), seed == null ? 0 : seed);
        RunPlan plan = new RunPlan(config, state, false, folder == null ? null : new KeptStderr(folder, generation));
        ListComparison comparison = new ListComparison(state, template, hasGaps, plan::consider);
        config.read(comparison, warnings);
        String note = plan.check(template, resumes ? comparison : null, warnings);
        resumeNote = note.isEmpty() ? "" : " (" + note + ")";
        int lastKnown = state.lastSerial();
        state.apply(new Event.Began(Instant.now(), template, "", "", resumeCommand));
        comparison.record(state::apply);
        plan.record(state::apply);
        comparison.warnings(config.paths().jobFile()).forEach(line -> addFinding("shared logs", line));
        EarlierRun.ifOutputIsMissing(state, template, resumeCommand, ChronoUnit.FOREVER.getDuration())
                .forEach(warnings);
        for (JobRecord record : state.unfinished()) {
            if (state.isSelected(record)) {
                toRun.add(record.job());
                if (resumes
                        && reasons.size() < SHOWN_REASONS
                        && (state.hasHadPrerequisites()
                                || !plan.whyAgain(record.job().serial()).isEmpty())) {
                    reasons.add(whyItRuns(record, plan, record.job().serial() > lastKnown));
                }
            }
        }
        if (!reasons.isEmpty() && toRun.size() > reasons.size()) {
            reasons.add("  ... and " + (toRun.size() - reasons.size()) + " more");
        }
    }

    private static String whyItRuns(JobRecord record, RunPlan plan, boolean isNew) {
        String again = plan.whyAgain(record.job().serial());
        String name = record.job().needs().name();
        return "  line " + record.job().line() + (name.isEmpty() ? "" : " (" + name + ")") + ": "
                + (!again.isEmpty()
                        ? again
                        : isNew
                                ? "it is new or changed"
                                : record.state() == State.PENDING
                                        ? "it has yet to run"
                                        : "its last state is " + record.state().word());
    }

    private @Nullable RunFolder usableFolder() {
        RunFolder folder = config.folder();
        String why = folder == null ? "" : folder.whyUnwritable();
        if (folder != null && why.isEmpty()) {
            return folder;
        }
        if (folder != null && config.needsFolder()) {
            mistake("folders", folder.name() + ": the run folder " + why + "; choose another with --run-dir");
            return null;
        }
        config.requireFolderOptional();
        if (folder != null) {
            addFinding(
                    "folders", folder.name() + ": note: the run folder " + why + ", so the run would keep no journal");
        }
        return null;
    }

    private void inspect(Job job) {
        Invocation invocation = new Invocation(template, job);
        if (commands.size() < SHOWN_COMMANDS) {
            commands.add("  " + invocation.asShellLine());
        }
        String location = config.paths().jobFile() + ":" + job.line() + ": ";
        if (template.mode() == CommandTemplate.Mode.COMMANDS) {
            wholeCommands.add(job);
            inspectExpected(invocation, job, location);
        } else if (job.needs().mayWait() && !Files.exists(Raw.path(invocation.directory()))) {
            addFinding(
                    "directories",
                    location + "note: the directory `" + job.directory()
                            + "` doesn't exist, so a prerequisite has to make it");
        } else if (canEnter(invocation.directory(), job, location)) {
            inspectFiles(invocation, job, location);
            inspectExpected(invocation, job, location);
        }
    }

    private void inspectExpected(Invocation invocation, Job job, String location) {
        for (String file : invocation.expected()) {
            String absolute = PathNames.normalize(PathNames.resolve(invocation.directory(), file));
            int other = expectedBy.put(Hashes.of(0, absolute), job.line());
            if (other != 0 && other != job.line()) {
                addFinding(
                        "shared files",
                        location + "note: line " + other + " expects `" + file
                                + "` too, so either job could pass on the"
                                + " other's output; put {} or {seed} in its name");
            }
        }
    }

    private boolean canEnter(String directory, Job job, String location) {
        Path path = Raw.path(directory);
        if (directory.equals(lastGoodDirectory) || (Files.isDirectory(path) && Files.isExecutable(path))) {
            lastGoodDirectory = directory;
            return true;
        }
        String problem = Files.exists(path)
                ? "can't be entered; check that it is one, and its permissions"
                : "doesn't exist; make it, or mend the line";
        mistake("directories", location + "the directory `" + job.directory() + "` " + problem);
        return false;
    }

    private void inspectFiles(Invocation invocation, Job job, String location) {
        String stdin = invocation.stdin();
        if (Settings.KEYS.contains(Settings.keyOf(job.file()))
                && !Files.exists(Raw.path(PathNames.resolve(invocation.directory(), job.file())))) {
            addFinding(
                    "settings",
                    location + "note: `" + job.file()
                            + "` is this job's FILE; for a setting on a line without FILE, put \"\" before it");
        }
        if (stdin != null
                && !job.needs().mayWait()
                && !Files.isReadable(Raw.path(PathNames.resolve(invocation.directory(), stdin)))) {
            mistake("inputs", location + "`" + stdin + "` can't be read, and --stdin needs it; check its name");
        }
        String log = invocation.log();
        if (log != null && !isWritable(PathNames.resolve(invocation.directory(), log))) {
            mistake(
                    "logs",
                    location + "the log `" + log + "` can't be written; check its name and folder, or give -nostdout");
        }
        if (log != null && job.logSuffixes() > 0) {
            addFinding(
                    "clashes", location + "note: its log would clash with another job's, so it writes `" + log + "`");
        }
        String errorLog = invocation.errorLog();
        if (errorLog != null && !isWritable(PathNames.resolve(invocation.directory(), errorLog))) {
            mistake(
                    "logs",
                    location + "the log `" + errorLog
                            + "` can't be written; check its name and folder, or choose another --stderr");
        }
    }

    private static boolean isWritable(String absolute) {
        Path file = Raw.path(absolute);
        return Files.exists(file)
                ? Files.isWritable(file) && !Files.isDirectory(file)
                : Files.notExists(file) && Files.isWritable(Raw.path(PathNames.parent(absolute)));
    }

    private void mistake(String kind, String line) {
        mistakes++;
        addFinding(kind, line);
    }

    private void addFinding(String kind, String line) {
        if (countByKind.merge(kind, 1, Integer::sum) <= SHOWN_OF_A_KIND) {
            findings.add(line);
        }
    }
}
