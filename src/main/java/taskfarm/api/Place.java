package taskfarm.api;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.job.FarmError;
import taskfarm.job.Raw;
import taskfarm.job.UserError;
import taskfarm.workflow.remote.RemoteScratch;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.submit.BatchChoices;
import taskfarm.workflow.submit.RunOrder;
import taskfarm.workflow.submit.StartedRun;

/** The folder of one run, with its twin on a remote host. Closing removes both. */
final class Place implements AutoCloseable {
    private static final String SETUP = "--setup";
    private static final String WARNING = "warning: ";

    private final Settings settings;
    private final Site site;
    private final Path folder;
    private @Nullable RemoteScratch twin;
    private boolean keepsTwin;

    Place(Settings settings, Site site, Path folder) {
        this.settings = settings;
        this.site = site;
        this.folder = folder;
    }

    Path folder() {
        return folder;
    }

    /** @param ownWords the executable and the options that come before the caller's */
    StartedRun start(List<String> arguments, List<String> ownWords) {
        List<String> words = new ArrayList<>(ownWords);
        List<String> setup = new ArrayList<>();
        sortOptions(words, setup);
        RunOrder order = site.order(folder, words, arguments);
        if (settings.isLocal()) {
            return order.startHere(this::note);
        }
        BatchChoices batch = BatchChoices.of(Raw.fromText(settings.backend()), setup);
        if (!settings.isRemote()) {
            return order.submit(batch, this::note);
        }
        twin = RemoteScratch.make(Raw.fromText(settings.remote()), site.remoteName(folder), order.environment());
        return new Sower(order, "calls", twin.address(), List.of(), batch, this::note).sow(this::note);
    }

    /** For results that can't be brought home. */
    void keepRemote() {
        keepsTwin = true;
    }

    @Override
    public void close() {
        try {
            if (twin != null && keepsTwin) {
                settings.messages().warn("the calls' files are left in " + Raw.toText(twin.address()));
            } else if (twin != null) {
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

    private void note(String line) {
        int warning = line.indexOf(WARNING);
        if (warning >= 0) {
            settings.messages().warn(Raw.toText(line.substring(warning + WARNING.length())));
        }
    }
}
