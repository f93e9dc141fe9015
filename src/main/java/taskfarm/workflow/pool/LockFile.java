package taskfarm.workflow.pool;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import taskfarm.os.Raw;
import taskfarm.os.Threads;

/**
 * A lock that processes on any host hold briefly. It is a file that is created exclusively, which is atomic on every
 * shared file system. There, file locks are often missing, and appends from two hosts overwrite each other.
 */
final class LockFile implements AutoCloseable {
    private static final long LONGEST_PAUSE = Duration.ofMillis(20).toNanos();

    private final Path file;
    private final String stamp;

    private LockFile(Path file) throws IOException {
        this.file = file;
        this.stamp = stamp(file);
    }

    /** @param staleAfter how long one process may hold the lock before it counts as dead */
    static LockFile take(Path file, Duration staleAfter) throws IOException {
        String holder = "";
        long since = System.nanoTime();
        while (true) {
            try {
                return new LockFile(Files.createFile(file));
            } catch (FileAlreadyExistsException taken) {
                String now = stamp(file);
                if (!now.equals(holder)) {
                    holder = now;
                    since = System.nanoTime();
                } else if (System.nanoTime() - since > staleAfter.toNanos()) {
                    evict(file, holder, staleAfter);
                }
                Threads.pause(Duration.ofNanos(ThreadLocalRandom.current().nextLong(LONGEST_PAUSE)));
            }
        }
    }

    /** False where this process was frozen for so long that another took over. */
    boolean isHeld() throws IOException {
        return stamp(file).equals(stamp);
    }

    @Override
    public void close() throws IOException {
        if (isHeld()) {
            Files.deleteIfExists(file);
        }
    }

    /**
     * Eviction takes a lock of its own. Otherwise, of two processes that find the holder dead, the second would evict
     * the first.
     */
    private static void evict(Path file, String holder, Duration staleAfter) throws IOException {
        try (LockFile evicting = take(Raw.path(Raw.of(file) + "~"), staleAfter)) {
            if (evicting.isHeld() && stamp(file).equals(holder)) {
                Files.deleteIfExists(file);
            }
        }
    }

    private static String stamp(Path file) throws IOException {
        try {
            BasicFileAttributes now = Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return now.fileKey() + " " + now.lastModifiedTime().toInstant().toEpochMilli();
        } catch (NoSuchFileException free) {
            return "";
        }
    }
}
