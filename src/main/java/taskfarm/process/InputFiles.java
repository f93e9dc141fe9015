package taskfarm.process;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Invocation;
import taskfarm.os.FileGlob;
import taskfarm.os.Folders;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.Threads;

/** Makes sure that an attempt sees what its prerequisites have written on other hosts, and notes how its inputs stand. */
final class InputFiles {
    private static final String ANY = "a file of input=";
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final int RETRIES = 30;

    private InputFiles() {}

    /** Returns a digest of the files of each {@code input=}. */
    static List<Long> look(Launch launch, FileWait wait) throws StartFailure {
        Invocation job = launch.invocation();
        List<String> inputs = job.inputs();
        if (inputs.isEmpty() && launch.changedFolders().isEmpty()) {
            return List.of();
        }
        wait.beforeStart(ANY);
        launch.changedFolders().forEach(InputFiles::refresh);
        refresh(job.directory());
        List<Long> digests = new ArrayList<>();
        List<String> own = inputs.isEmpty() ? List.of() : job.ownFiles();
        for (String input : inputs) {
            digests.add(
                    await(FileGlob.of(job.directory(), input), input, own, wait).digest());
        }
        wait.end();
        return digests;
    }

    private static FileGlob.Found await(FileGlob files, String typed, List<String> own, FileWait wait)
            throws StartFailure {
        for (int retries = 0; ; retries++) {
            wait.beforeStart(ANY);
            refresh(files.isPlain() ? PathNames.parent(files.base()) : files.base());
            FileGlob.Found found = files.look(own);
            if (found.files() > 0 || !files.isPlain() || own.contains(files.base())) {
                return found;
            } else if (found.isFolder()) {
                throw StartFailure.of("an input is a directory: `" + typed + "`", 0, "name its files with a glob");
            } else if (retries == RETRIES) {
                throw StartFailure.of(
                        "an input is missing: `" + typed + "`", 0, "put it back, or let --resume make it again");
            }
            Threads.pause(POLL_INTERVAL);
        }
    }

    static void refresh(String folder) {
        Path path = Raw.path(folder);
        if (Files.exists(path)) {
            Folders.refresh(path);
        } else {
            Folders.refreshDownTo(path);
        }
    }
}
