package taskfarm.journal;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;

/** A file that a master keeps open. Writes to it still succeed once it is removed, so its name has to be watched. */
final class HeldFile {
    private final Path path;
    private final @Nullable Object inode;

    HeldFile(Path path) throws IOException {
        this.path = path;
        this.inode = inodeOf(path);
    }

    boolean isInPlace() {
        try {
            return Objects.equals(inode, inodeOf(path));
        } catch (AccessDeniedException hidden) {
            return true; // What can't be reached can't be removed, and the open file still takes writes.
        } catch (IOException gone) {
            return false;
        }
    }

    FarmError removed() {
        return new FarmError(Raw.of(path) + ": can't write the journal (this file or its run folder was removed, moved"
                + " or replaced during the run); start the run again, and leave the folder alone until it has ended");
    }

    private static @Nullable Object inodeOf(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    }
}
