package taskfarm.api;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.UserError;
import taskfarm.workflow.remote.RemoteScratch;
import taskfarm.workflow.remote.Sower;
import taskfarm.workflow.submit.BatchChoices;
import taskfarm.workflow.submit.LaunchedRun;
import taskfarm.workflow.submit.RunLauncher;

/** The folder of one run, with its twin on a remote host. Closing removes both. */
final class Place implements AutoCloseable, Notices {
    private static final String SETUP = "--setup";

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
    LaunchedRun start(List<String> arguments, List<String> ownWords) {
        List<String> words = new ArrayList<>(ownWords);
        List<String> setup = new ArrayList<>();
        sortOptions(words, setup);
        RunLauncher order = site.order(folder, words, arguments);
        if (settings.isLocal()) {
            return order.startHere(this);
        }
        BatchChoices batch = BatchChoices.of(Raw.fromText(settings.backend()), setup);
        if (!settings.isRemote()) {
            return order.submit(batch, this);
        }
        twin = RemoteScratch.make(Raw.fromText(settings.remote()), site.remoteName(folder), order.environment());
        return new Sower(order, "calls", twin.address(), List.of(), batch, this).sow(answer -> {});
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

    /** The caller gets results, and has no use for a run's progress. */
    @Override
    public void note(String text) {}

    @Override
    public void warn(String text) {
        settings.messages().warn(Raw.toText(text));
    }
}
