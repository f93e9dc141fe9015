package taskfarm.workflow.remote;

import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.ExternalCommand;
import taskfarm.batch.RemoteFolder;
import taskfarm.client.Backoff;
import taskfarm.client.RunHandle;
import taskfarm.client.RunView;
import taskfarm.journal.JsonFiles;
import taskfarm.journal.RunFolder;
import taskfarm.os.ExitStatus;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Shell;
import taskfarm.os.Threads;
import taskfarm.os.Units;
import taskfarm.os.UserError;
import taskfarm.report.Printable;
import taskfarm.workflow.submit.LaunchedRun;
import taskfarm.workflow.submit.RunLauncher;

/** A run on another host, seen from the tree that it was sown from. */
public final class SownRun implements LaunchedRun {
    /** The option with which {@code reap} is run on the remote host, to print a {@link Survey} of the run there. */
    public static final String SURVEY_OPTION = "--survey";

    private static final int MOST_REFUSALS = 10;
    private static final int MOST_FETCHES = 6;
    private static final int MOST_WARNINGS = 20;

    private final String tree;
    private final String name;
    private final SownRunRecord sown;
    private final RemoteFolder remote;
    private final Notices notices;
    private final Backoff backoff;
    private @Nullable Survey lastSurvey;
    private String lastError = "";
    private int refusals;
    private String localFolder;

    SownRun(String tree, String name, SownRunRecord sown, Map<String, String> environment, Notices notices) {
        this(tree, name, sown, environment, notices, new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1)));
    }

    SownRun(
            String tree,
            String name,
            SownRunRecord sown,
            Map<String, String> environment,
            Notices notices,
            Backoff backoff) {
        this.backoff = backoff;
        this.tree = tree;
        this.name = name;
        this.sown = sown;
        this.remote = RemoteFolder.of(sown.remote(), environment);
        this.notices = notices;
        this.localFolder = sown.runFolder();
    }

    /**
     * The runs that were sown from this directory, or else from the nearest one above it.
     *
     * @param name null for all
     */
    public static List<SownRun> find(
            String directory, @Nullable String name, Map<String, String> environment, Notices notices) {
        String tree = Sower.realTree(directory);
        while (!Files.isDirectory(Raw.path(SownRunRecord.folder(tree)))) {
            if (tree.equals("/")) {
                throw new UserError("nothing was sown from " + directory + "; go to where you ran `scheduler sow`");
            }
            tree = PathNames.parent(tree);
        }
        List<String> names = SownRunRecord.names(tree);
        if (name != null && !names.contains(name)) {
            throw new UserError(
                    "no run named `" + name + "` was sown from " + tree + "; there are: " + String.join(", ", names));
        }
        List<SownRun> runs = new ArrayList<>();
        for (String each : name == null ? names : List.of(name)) {
            SownRunRecord sown = SownRunRecord.read(tree, each).orElse(null);
            if (sown != null) {
                runs.add(new SownRun(tree, each, sown, environment, notices));
            }
        }
        return runs;
    }

    /** Whether {@link #reap} has filled this run folder. */
    public static boolean isCopy(RunFolder folder) {
        return Files.exists(Raw.path(folder.name() + "/" + FetchedJournal.NOTE));
    }

    /** Such as {@code sweep on me@cluster:work}. */
    public String title() {
        return name + " on " + remote.address();
    }

    /** A line for the user to paste. */
    public String cancelCommand() {
        List<String> steps = new ArrayList<>(List.of("cd", "cd " + Shell.quote(remote.directory())));
        steps.addAll(sown.setup());
        steps.add(Shell.join(command("cancel")));
        return "ssh " + remote.host() + " bash -l <<<" + Shell.quote(String.join(" && ", steps));
    }

    @Override
    public OptionalInt poll() {
        if ((lastSurvey == null || lastSurvey.active()) && backoff.isDue()) {
            askForState();
        }
        if (lastSurvey == null || lastSurvey.active()) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(lastSurvey.status() < 0 ? ExitStatus.FARM_FAILED : lastSurvey.status());
    }

    @Override
    public String progress() {
        return Printable.line(
                !lastError.isEmpty()
                        ? "Asking again later: " + lastError
                        : lastSurvey == null ? "Sown" : lastSurvey.progress());
    }

    @Override
    public void fetch() {
        reap().forEach(notices::note);
    }

    /** Retries a few times, as its caller can't fall back on a later {@code reap}. */
    @Override
    public void fetchAll() {
        backoff.expectNews();
        for (int tried = 1; !attempt(() -> fetchFiles(survey(Survey.ALL, ""))); tried++) {
            if (tried == MOST_FETCHES) {
                throw new FarmError(lastError);
            }
            Threads.pause(backoff.left());
        }
    }

    @Override
    public boolean hasBegun() {
        askForState();
        return lastSurvey != null && lastSurvey.begun();
    }

    @Override
    public List<String> lines() {
        return lastSurvey == null
                ? List.of()
                : lastSurvey.lines().stream().map(Printable::line).toList();
    }

    /** Fetches what is new, and returns lines that say what. Warnings go to the notes. */
    public List<String> reap() {
        Survey survey = survey(Survey.FINISHED, "");
        long fetched = fetchFiles(survey);
        List<String> lines =
                new ArrayList<>(List.of(fetched == 0 ? "No new files" : "Fetched " + Units.count(fetched, "file")));
        if (!localFolder.equals(sown.runFolder())) {
            lines.add(sown.runFolder() + " holds another run, so for this one's results give --run-dir "
                    + Shell.quote(localFolder));
        }
        if (survey.active()) {
            lines.add("Cancel with: " + cancelCommand());
        }
        return lines;
    }

    @Override
    public Optional<RunView> view() {
        RunFolder folder = new RunFolder(tree + "/" + localFolder);
        if (lastSurvey == null || !lastSurvey.begun() || folder.latestGeneration() == 0) {
            return Optional.empty();
        }
        String jobFolder = PathNames.parent(tree + "/" + sown.jobFile());
        return Optional.of(new RunHandle(folder, jobFolder, Map.of(), null, warning -> {}).journal());
    }

    @Override
    public void cancel() {
        RunLauncher.passOn(remote.run(sown.setup(), command("cancel"), ""), notices, line -> {});
        askForState();
    }

    Survey survey(String question, String input) {
        List<String> command = new ArrayList<>(command("reap"));
        command.add(SURVEY_OPTION + "=" + question);
        ExternalCommand.Result result = remote.run(sown.setup(), command, input);
        int mark = result.stdout().lastIndexOf("\n" + Survey.MARK);
        if (!result.succeeded() || mark < 0) {
            String said = result.complaint().replaceFirst("scheduler: ", "");
            throw new UserError(remote.address() + ": " + said
                    + (said.contains("Java") ? "; give that line to sow, as in --setup 'module load java'" : ""));
        }
        Survey survey = JsonFiles.parse(
                result.stdout().substring(mark + 1 + Survey.MARK.length()), Survey.class, remote.address());
        lastSurvey = survey;
        return survey;
    }

    static void warn(List<String> warnings, Notices notices) {
        warnings.stream().limit(MOST_WARNINGS).forEach(warning -> notices.warn(Printable.line(warning)));
        if (warnings.size() > MOST_WARNINGS) {
            notices.warn("and " + (warnings.size() - MOST_WARNINGS) + " more such");
        }
    }

    private List<String> command(String subcommand) {
        return List.of(sown.launcher(), subcommand, "./" + sown.jobFile(), "--run-dir=" + sown.runFolder());
    }

    private void askForState() {
        attempt(() -> survey(Survey.STATE, ""));
    }

    /** Returns false after a failure that may pass, as when this laptop was asleep while the run went on. */
    private boolean attempt(Runnable request) {
        try {
            request.run();
            lastError = "";
            refusals = 0;
        } catch (UserError e) {
            // A busy login node may fail to start Java or load a module, hours into a run that is doing well.
            lastError = String.valueOf(e.getMessage());
            if (++refusals >= MOST_REFUSALS) {
                throw new FarmError(lastError + "; the run may still be going: see `scheduler reap`", e);
            }
        } catch (FarmError e) {
            // Sites lock an account whose logins keep failing.
            lastError = String.valueOf(e.getMessage());
            if (lastError.contains("Permission denied")) {
                throw e;
            }
        }
        backoff.asked();
        return lastError.isEmpty();
    }

    /** Returns how many of the jobs' files it has fetched. */
    private long fetchFiles(Survey survey) {
        List<String> warnings = new ArrayList<>(survey.warnings());
        long fetched = SyncLedger.use(tree, sown.remote(), ledger -> {
            FileFetcher fetcher = new FileFetcher(tree, remote, ledger);
            survey.files().forEach((file, stamp) -> fetcher.consider(file, file, stamp));
            localFolder = FetchedJournal.folder(tree, sown.runFolder(), name, ledger, survey.runFiles());
            survey.runFiles()
                    .forEach((file, stamp) ->
                            fetcher.consider(sown.runFolder() + "/" + file, localFolder + "/" + file, stamp));
            List<String> names = fetcher.fetch();
            warnings.addAll(fetcher.warnings());
            return names.stream().filter(survey.files()::containsKey).count();
        });
        warn(warnings, notices);
        FetchedJournal.note(tree + "/" + localFolder, title());
        return fetched;
    }
}
