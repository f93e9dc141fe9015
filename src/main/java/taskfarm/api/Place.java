package taskfarm.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.workflow.BatchChoices;
import taskfarm.workflow.RemoteScratch;
import taskfarm.workflow.RunOrder;
import taskfarm.workflow.SownRun;
import taskfarm.workflow.StartedRun;
import taskfarm.workflow.SubmittedRun;

/** The folder of one run, with its twin on a remote host. Closing removes both. */
final class Place implements AutoCloseable {
    private static final int KEPT_LINES = 12;
    private static final String SETUP = "--setup";
    private static final String WARNING = "warning: ";

    private final Settings settings;
    private final String home;
    private final Map<String, String> environment;
    private final Path folder;
    private final String remoteName;
    private final Deque<String> lastLines = new ArrayDeque<>();
    private @Nullable RemoteScratch twin;

    Place(Settings settings, String home, Map<String, String> environment, Path folder, String remoteName) {
        this.settings = settings;
        this.home = home;
        this.environment = environment;
        this.folder = folder;
        this.remoteName = remoteName;
    }

    Path folder() {
        return folder;
    }

    /** @param ownWords the executable and the options that come before the caller's */
    StartedRun start(List<String> arguments, List<String> ownWords) {
        List<String> words = new ArrayList<>(ownWords);
        List<String> setup = new ArrayList<>();
        sortOptions(words, setup);
        RunOrder order = new RunOrder(home, environment, Raw.of(folder), Round.JOB_FILE, null, words, arguments);
        if (settings.isLocal()) {
            return order.startHere(this::note);
        }
        BatchChoices batch =
                new BatchChoices(Raw.fromText(settings.backend()), 0, Duration.ZERO, "", "", "", List.of(), setup, 0);
        if (!settings.isRemote()) {
            return order.submit(batch, this::note);
        }
        RemoteScratch made = RemoteScratch.make(Raw.fromText(settings.remote()), remoteName, environment);
        twin = made;
        return order.sow("calls", made.address(), List.of(), batch, this::note);
    }

    /** Results that can't be brought home are not removed there. */
    void fetch(StartedRun run) {
        RemoteScratch there = twin;
        keepRemote();
        run.fetch();
        twin = there;
    }

    void keepRemote() {
        twin = null;
    }

    /** What the run had to say at its end. */
    synchronized String lastWords(StartedRun run) {
        List<String> lines = List.copyOf(lastLines);
        if (run instanceof SubmittedRun submitted) {
            lines = submitted.closingLines();
        } else if (run instanceof SownRun sown) {
            lines = sown.lines();
        }
        // Its files are about to go, so advice on resuming would mislead.
        return Raw.toText(String.join(
                "\n", lines.stream().filter(line -> !line.contains("--resume")).toList()));
    }

    @Override
    public void close() {
        try {
            if (twin != null) {
                twin.remove();
            }
        } catch (UserError | FarmError e) {
            settings.messages().warn("a private folder is left: " + Raw.toText(String.valueOf(e.getMessage())));
        }
        Site.remove(folder, settings.messages());
    }

    /** A remote needs the setup lines for each of its commands, not just for the batch script. */
    private void sortOptions(List<String> words, List<String> setup) {
        for (Iterator<String> options = settings.options().iterator(); options.hasNext(); ) {
            String word = Raw.fromText(options.next());
            if (settings.isRemote() && word.equals(SETUP) && options.hasNext()) {
                setup.add(Raw.fromText(options.next()));
            } else if (settings.isRemote() && word.startsWith(SETUP + "=")) {
                setup.add(word.substring(SETUP.length() + 1));
            } else {
                words.add(word);
            }
        }
    }

    private synchronized void note(String line) {
        int warning = line.indexOf(WARNING);
        if (warning >= 0) {
            settings.messages().warn(Raw.toText(line.substring(warning + WARNING.length())));
        }
        lastLines.add(line);
        if (lastLines.size() > KEPT_LINES) {
            lastLines.remove();
        }
    }
}
