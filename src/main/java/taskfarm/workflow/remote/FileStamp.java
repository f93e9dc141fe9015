package taskfarm.workflow.remote;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import taskfarm.os.Raw;

/**
 * Tells one version of a file or link from another.
 *
 * @param size -1 for a directory
 * @param modified in nanoseconds since 1970
 */
record FileStamp(long size, long modified) {
    static final FileStamp DIRECTORY = new FileStamp(-1, 0);

    private static final long SECOND = 1_000_000_000;
    private static final long MILLISECOND = 1_000_000;

    static FileStamp of(BasicFileAttributes file) {
        return file.isDirectory()
                ? DIRECTORY
                : new FileStamp(file.size(), file.lastModifiedTime().to(TimeUnit.NANOSECONDS));
    }

    /** Empty where there is no such file to be seen. */
    static Optional<FileStamp> of(String file) {
        try {
            return Optional.of(of(Files.readAttributes(Raw.path(file), BasicFileAttributes.class, NOFOLLOW_LINKS)));
        } catch (IOException missing) {
            return Optional.empty();
        }
    }

    /** Whether this may be a copy of the other, on a file system that keeps coarser times. */
    boolean matches(FileStamp other) {
        long unit = modified % SECOND == 0 || other.modified % SECOND == 0 ? SECOND : MILLISECOND;
        return size == other.size && Math.floorDiv(modified, unit) == Math.floorDiv(other.modified, unit);
    }
}
