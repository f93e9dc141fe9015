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
import taskfarm.workflow.submit.BatchSettings;
import taskfarm.workflow.submit.LaunchedRun;
import taskfarm.workflow.submit.RunLauncher;

/** The folder of one run and, for a remote run, its counterpart on the remote host. Closing removes both. */
final class RunWorkspace implements AutoCloseable, Notices {
    private static final String SETUP = "--setup";

    private final FarmSettings settings;
    private final FarmWorkspace farmWorkspace;
    private final Path folder;
    private @Nullable RemoteScratch remoteFolder;
    private boolean keepsRemoteFolder;

    RunWorkspace(FarmSettings settings, FarmWorkspace farmWorkspace, Path folder) {
        this.settings = settings;
        this.farmWorkspace = farmWorkspace;
        this.folder = folder;
    }

    Path folder() {
        return folder;
    }

    /** @param ownWords the executable and the options that come before the caller's */
    LaunchedRun start(List<String> arguments, List<String> ownWords) {
        List<String> words = new ArrayList<>(ownWords);
        List<String> setup = new ArrayList<>();
        splitOptions(words, setup);
        RunLauncher launcher = farmWorkspace.launcher(folder, words, arguments);
        if (settings.isLocal()) {
            return launcher.startHere(this);
        }
        BatchSettings batch = BatchSettings.of(Raw.fromText(settings.backend()), setup);
        if (!settings.isRemote()) {
            return launcher.submit(batch, this);
        }
        remoteFolder = RemoteScratch.make(
                Raw.fromText(settings.remote()), farmWorkspace.remoteName(folder), launcher.environment());
        return new Sower(launcher, "calls", remoteFolder.address(), List.of(), batch, this).sow(answer -> {});
    }

    /** Keeps the remote folder at {@link #close}, for results that couldn't be fetched. */
    void keepRemote() {
        keepsRemoteFolder = true;
    }

    @Override
    public void close() {
        try {
            if (remoteFolder != null && keepsRemoteFolder) {
                settings.messages().warn("the calls' files are left in " + Raw.toText(remoteFolder.address()));
            } else if (remoteFolder != null) {
                remoteFolder.remove();
            }
        } catch (UserError | FarmError e) {
            settings.messages().warn("a private folder is left: " + Raw.toText(String.valueOf(e.getMessage())));
        }
        FarmWorkspace.remove(folder, settings.messages());
    }

    /** A remote needs the setup lines for each of its commands, not just for the batch script. */
    private void splitOptions(List<String> words, List<String> setup) {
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
