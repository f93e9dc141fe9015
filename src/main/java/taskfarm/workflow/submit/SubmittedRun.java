package taskfarm.workflow.submit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import taskfarm.batch.ExternalCommand;
import taskfarm.client.BatchNews;
import taskfarm.client.Cancellation;
import taskfarm.client.PhaseDetector;
import taskfarm.client.RunHandle;
import taskfarm.client.RunStatus;
import taskfarm.client.RunView;
import taskfarm.journal.RunPaths;
import taskfarm.journal.SubmissionFiles;
import taskfarm.os.Notices;
import taskfarm.report.Printable;
import taskfarm.report.StatusText;

/** A run that was handed to a backend, seen from where it was submitted. */
public final class SubmittedRun implements LaunchedRun {
    private static final int TAIL_LINES = 5;
    private static final int WIDEST_LINE = 300;

    private final RunPaths paths;
    private final SubmissionFiles files;
    private final Map<String, String> environment;
    private final Notices notices;
    private final RunHandle run;
    private final Cancellation cancellation;
    private @Nullable RunStatus status;

    SubmittedRun(RunPaths paths, SubmissionFiles files, Map<String, String> environment, Notices notices) {
        this.paths = paths;
        this.files = files;
        this.environment = environment;
        this.notices = notices;
        this.run = new RunHandle(paths, environment, null, notices::warn);
        this.cancellation = new Cancellation(run, notices);
    }

    /** The ids of its batch jobs, in the order in which they run. */
    public List<String> batchJobs() {
        return files.batchJobs();
    }

    /** How many of them may run at once. */
    public int lanes() {
        return files.submission().map(SubmissionFiles.Submission::lanes).orElse(1);
    }

    /** The file that takes what the run prints. */
    public String output() {
        return files.output();
    }

    /** As of the last {@link #poll}. */
    public RunStatus status() {
        return status == null ? run.status() : status;
    }

    /** The status and, where the farm recorded no ending of its own, the end of what the batch job printed. */
    @Override
    public List<String> lines() {
        List<String> lines = new ArrayList<>(StatusText.lines(status()));
        BatchNews news = status().batch();
        String file = news == null ? "" : news.text().replaceFirst("(?s).*; see ", "");
        if (file.startsWith(files.name(""))) {
            String said = ExternalCommand.of("tail", "-c", "4096", file).run().stdout();
            Printable.tail(said, TAIL_LINES, WIDEST_LINE).forEach(line -> lines.add("    output| " + line));
        }
        return lines;
    }

    @Override
    public OptionalInt poll() {
        RunStatus now = run.status();
        status = now;
        boolean superseded = SubmissionFiles.latest(files.folder()).number() != files.number();
        if (!superseded) {
            cancellation.giveBackIfMasterDied(files, now);
        }
        // A live master may be that of a later run, or of a batch job that is being cancelled.
        if (!now.phase().isOver() && !superseded && files.end().isEmpty()) {
            return OptionalInt.empty();
        }
        PhaseDetector.Finding finding = run.detector().ofSubmission(files);
        if (!finding.phase().isOver()) {
            return OptionalInt.empty();
        }
        cancellation.removeLeftovers(files);
        status = run.status();
        return OptionalInt.of(finding.status());
    }

    @Override
    public String progress() {
        return StatusText.oneLine(status());
    }

    @Override
    public Optional<RunView> view() {
        run.status();
        return run.ownJournal();
    }

    /** Uses a separate {@link RunHandle}, as another thread may call it. */
    @Override
    public void cancel() {
        new Cancellation(new RunHandle(paths, environment), notices).cancel(files);
    }
}
