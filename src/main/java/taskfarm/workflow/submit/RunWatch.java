package taskfarm.workflow.submit;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Event;
import taskfarm.journal.RunFolder;
import taskfarm.report.BatchNews;
import taskfarm.report.Phase;
import taskfarm.report.Status;
import taskfarm.schedule.RunState;
import taskfarm.workflow.run.RunPlace;
import taskfarm.workflow.run.RunView;
import taskfarm.workflow.submit.SubmissionFiles.Submission;

/** A run's status, from its journal and, where it was submitted, from the batch system. It may be asked often. */
public final class RunWatch {
    private final RunFolder folder;
    private final RunPlace place;
    private final Map<String, String> environment;
    private final Consumer<Event> events;
    private final Consumer<String> warnings;
    private @Nullable RunView view;
    private @Nullable SubmissionWatch watch;
    private @Nullable Standing standing;
    private boolean ownJournal;

    public RunWatch(
            RunPlace place, Map<String, String> environment, Consumer<Event> events, Consumer<String> warnings) {
        this.folder = place.requiredFolder();
        this.place = place;
        this.environment = environment;
        this.events = events;
        this.warnings = warnings;
    }

    /** Whether anything was ever run in the folder, or submitted. */
    public boolean hasRun() {
        return folder.latestMaster() > 0 || SubmissionFiles.latest(folder).number() > 0;
    }

    public Status look() {
        SubmissionFiles files = SubmissionFiles.latest(folder);
        standing = null;
        ownJournal = true;
        if (files.number() == 0 || folder.latestGeneration() > 0) {
            RunView seen = refreshed();
            if (seen.live() || files.number() == 0) {
                return seen.status();
            }
        }
        if (watch == null || !watch.files().equals(files)) {
            watch = new SubmissionWatch(files, environment);
        }
        Standing now = watch.look();
        standing = now;
        // Much can happen while the batch system answers.
        RunView seen = folder.latestGeneration() > 0 ? refreshed() : null;
        return seen != null && seen.live() ? seen.status() : submitted(watch, now, seen);
    }

    /** The journal behind the last {@link #look}; empty while it is only that of a run before the submission. */
    public Optional<RunView> view() {
        return ownJournal ? Optional.ofNullable(view) : Optional.empty();
    }

    /** As of the last {@link #look}; null where a master was up, or nothing was submitted. */
    @Nullable
    Standing standing() {
        return standing;
    }

    private Status submitted(SubmissionWatch submitted, Standing now, @Nullable RunView seen) {
        Submission submission = submitted.files().submission().orElse(null);
        boolean begun = seen != null && submission != null && folder.latestWriter() > submission.masterBefore();
        ownJournal = begun || (seen != null && submission != null && submission.resume());
        int unlisted = ownJournal || submission == null ? 0 : submission.jobs();
        RunState state = ownJournal && seen != null ? seen.state() : new RunState();
        if (now instanceof Standing.Over over) {
            if (begun && seen != null && submission != null) {
                boolean plain = over.reason().isEmpty() || isOutdated(submitted, submission);
                BatchNews news = plain ? null : new BatchNews("", capital(over.reason()), 0, over.status());
                return new Status(state, Phase.of(state, false), Instant.now(), news);
            }
            String text = "The submitted run never began"
                    + (over.reason().isEmpty() ? "; see " + submitted.files().output() : ": " + over.reason());
            return new Status(state, Phase.ENDED, Instant.now(), new BatchNews("", text, unlisted, over.status()));
        }
        BatchNews news = now instanceof Standing.Started started
                ? new BatchNews(started.id(), describe(started), unlisted, null)
                : new BatchNews(((Standing.Waiting) now).id(), ((Standing.Waiting) now).text(), unlisted, null);
        return new Status(state, Phase.QUEUED, Instant.now(), news);
    }

    /** Whether a run that the submission didn't start has come since. */
    private boolean isOutdated(SubmissionWatch submitted, Submission submission) {
        int last = submitted
                .files()
                .link(submitted.latestLink(submission))
                .map(link -> link.masterBefore() + 1)
                .orElse(submission.masterBefore());
        return folder.latestMaster() > last;
    }

    private static String describe(Standing.Started started) {
        return "Batch job " + started.id()
                + (started.begun() ? " has no master up, and has not ended yet" : " is starting");
    }

    private static String capital(String sentence) {
        return Character.toUpperCase(sentence.charAt(0)) + sentence.substring(1);
    }

    private RunView refreshed() {
        if (view == null) {
            view = RunView.open(place, events, warnings);
        } else {
            view.refresh();
        }
        return view;
    }
}
