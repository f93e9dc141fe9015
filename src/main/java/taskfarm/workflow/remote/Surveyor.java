package taskfarm.workflow.remote;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.client.RunView;
import taskfarm.job.Event;
import taskfarm.job.Job;
import taskfarm.job.Outcome;
import taskfarm.journal.JsonFiles;
import taskfarm.journal.RunPaths;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.report.Printable;
import taskfarm.report.StatusText;
import taskfarm.state.JobRecord;
import taskfarm.workflow.submit.FileTrees;

/** The remote side of {@code sow} and {@code reap}. It describes the run and its tree, and changes nothing. */
public final class Surveyor {
    private static final int MOST_FAILURES = 20;
    private static final int TAIL_LINES = 5;
    private static final int WIDEST_LINE = 200;

    private final RunPaths paths;
    private final String tree;
    private final Map<String, FileStamp> files = new TreeMap<>();
    private final Map<String, FileStamp> runFiles = new TreeMap<>();
    private final Set<String> warnings = new TreeSet<>();
    private final Map<Integer, Outcome> failures = new LinkedHashMap<>();

    private Surveyor(RunPaths paths) throws IOException {
        this.paths = paths;
        this.tree = Raw.of(Raw.path(paths.launchDirectory()).toRealPath());
    }

    /** The answer to a question, as a line to print. */
    public static String answer(String question, String input, RunPaths paths, Map<String, String> environment)
            throws IOException {
        return "\n" + Survey.MARK + JsonFiles.text(new Surveyor(paths).survey(question, input, environment));
    }

    private Survey survey(String question, String input, Map<String, String> environment) throws IOException {
        RunHandle run = new RunHandle(paths, environment, this::trackFailure, warnings::add);
        RunStatus status = run.hasRun() ? run.status() : null;
        RunView view = run.ownJournal().orElse(null);
        if (question.equals(Survey.NAMED)) {
            listNamed(List.of(input.split("\0", 0)));
        }
        if (status == null) {
            String never = "Never submitted";
            return new Survey(false, -1, false, never, List.of(never), files, runFiles, List.of());
        }
        List<String> lines = new ArrayList<>(StatusText.lines(status));
        if (question.equals(Survey.FINISHED) || question.equals(Survey.ALL)) {
            listRunFolder();
            if (view != null) {
                new JobOutputs(tree, files, warnings).list(view, question.equals(Survey.ALL));
                lines.addAll(failureLines(view, lines));
            }
        }
        boolean active = !status.phase().isOver();
        int exit = active ? -1 : status.exitStatus();
        return new Survey(
                active, exit, view != null, StatusText.oneLine(status), lines, files, runFiles, List.copyOf(warnings));
    }

    /**
     * Checks that stdin arrived whole: a name that got lost would pass for a missing file, which is then overwritten.
     */
    private void listNamed(List<String> words) {
        if (words.isEmpty() || !words.get(0).equals(Survey.NAMED)) {
            throw new UserError("a login script has read from stdin; make it do that only on a terminal");
        }
        for (String name : words.subList(1, words.size())) {
            FileStamp.of(tree + "/" + name).ifPresent(stamp -> files.put(name, stamp));
        }
    }

    private void trackFailure(Event event) {
        if (event instanceof Event.Ended ended) {
            failures.remove(ended.attempt().serial());
            if (ended.outcome().state().isFailure() && failures.size() < MOST_FAILURES) {
                failures.put(ended.attempt().serial(), ended.outcome());
            }
        }
    }

    /** The status shows one job for each reason; these are the others. */
    private List<String> failureLines(RunView view, List<String> shown) {
        List<String> lines = new ArrayList<>();
        failures.forEach((serial, outcome) -> {
            JobRecord record = view.state().find(serial);
            if (record == null || !record.listed() || !record.state().isFailure()) {
                return;
            }
            Job job = record.job();
            String line = "line " + job.line() + " (";
            if (shown.stream()
                    .noneMatch(text -> text.startsWith("  " + line) || text.startsWith("  such as " + line))) {
                lines.add(
                        Printable.line(line + (job.directory() + " " + job.file()).strip() + "): " + outcome.reason()));
                Printable.tail(outcome.stderrTail(), TAIL_LINES, WIDEST_LINE)
                        .forEach(text -> lines.add("    stderr| " + text));
                Printable.tail(outcome.stdoutTail(), TAIL_LINES, WIDEST_LINE)
                        .forEach(text -> lines.add("    stdout| " + text));
            }
        });
        if (!lines.isEmpty()) {
            lines.add(0, "");
        }
        return lines;
    }

    /** Claim files and submission records mean something only on the cluster, and a secret must not leave it. */
    private void listRunFolder() throws IOException {
        String folder = Raw.of(paths.requiredFolder().path().toRealPath());
        FileTrees.walk(
                folder,
                ".",
                (name, directory) -> !name.matches("journal-.*\\.log|submission-.*\\.(out|sh)|logs(/.*)?")
                        || name.endsWith(".secret"),
                (name, file) -> {
                    if (file.isRegularFile()) {
                        runFiles.put(name, FileStamp.of(file));
                    }
                },
                warnings::add);
    }
}
