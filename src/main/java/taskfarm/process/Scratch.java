package taskfarm.process;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import taskfarm.os.FarmError;
import taskfarm.os.Folders;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;

/** The folders of {@code --scratch} on this host. They lie in one that is made with the first, and that the guardian knows. */
final class Scratch {
    private final String root;
    private long made;

    /** @param environment that of the jobs, whose {@code TMPDIR} is where the site wants such files */
    Scratch(List<String> environment) {
        String base = "/tmp";
        for (String variable : environment) {
            base = variable.startsWith("TMPDIR=/") ? variable.substring("TMPDIR=".length()) : base;
        }
        root = PathNames.normalize(base + "/scheduler-scratch-"
                + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    String root() {
        return root;
    }

    synchronized String make() throws StartFailure {
        try {
            if (made == 0 || !Files.exists(Raw.path(root), LinkOption.NOFOLLOW_LINKS)) {
                Files.createDirectory(
                        Raw.path(root),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
            String folder = root + "/" + ++made;
            Files.createDirectory(Raw.path(folder));
            return folder;
        } catch (IOException e) {
            throw StartFailure.of(
                    "cannot make a scratch folder in " + PathNames.parent(root) + ": " + FarmError.reason(e),
                    0,
                    "set TMPDIR to a folder that every host has");
        }
    }

    /** A failure is ignored, since what is left of such folders is removed when the agent or the run ends. */
    static void remove(String folder) {
        try {
            Folders.delete(Raw.path(folder));
        } catch (IOException | UncheckedIOException busy) {
            // Some process may still be writing in it.
        }
    }

    synchronized void close() {
        if (made > 0) {
            remove(root);
        }
    }
}
