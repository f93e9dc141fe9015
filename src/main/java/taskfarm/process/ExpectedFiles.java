package taskfarm.process;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Folders;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;

/**
 * The files of {@code expect=}. Each is compared with how it was before the attempt, and never with this host's clock,
 * which a file server needn't share.
 */
final class ExpectedFiles {
    static final String ANY = "a file of expect=";

    private static final Duration FINE_TICK = Duration.ofMillis(20);
    private static final Duration COARSE_TICK = Duration.ofMillis(1020);
    private static final Duration LARGEST_SKEW = Duration.ofMinutes(5);

    private record Version(String identity, FileTime modified, long size) {}

    private record Expected(
            String name, Path path, @Nullable Version before) {}

    private final List<Expected> files = new ArrayList<>();

    ExpectedFiles(String directory, List<String> names) {
        for (int i = 0; i < names.size(); i++) {
            Path path = Raw.path(PathNames.resolve(directory, names.get(i)));
            files.add(new Expected(names.get(i), path, version(path)));
        }
    }

    List<String> paths() {
        return files.stream().map(file -> Raw.of(file.path())).toList();
    }

    /** How long to delay the start, so that rewriting an existing file is sure to change its modification time. */
    Duration delayForNewMtime() {
        Duration wait = Duration.ZERO;
        for (Expected file : files) {
            Version before = file.before();
            if (before != null) {
                Instant modified = before.modified().toInstant();
                if (modified.toEpochMilli() % 1000 == 0
                        && modified.isAfter(Instant.now().minus(LARGEST_SKEW))) {
                    return COARSE_TICK;
                }
                wait = FINE_TICK;
            }
        }
        return wait;
    }

    /** Why the attempt is no success yet; null where it has written every file. */
    @Nullable
    String fault() {
        for (Expected file : files) {
            Version now = version(file.path());
            if (now == null) {
                return "exit 0, but a file of expect= is missing: `" + file.name() + "`";
            }
            if (now.size() == 0) {
                return "exit 0, but a file of expect= is empty: `" + file.name() + "`";
            }
            if (now.equals(file.before())) {
                return "exit 0, but a file of expect= is left from before this attempt: `" + file.name() + "`";
            }
        }
        return null;
    }

    /** Opening the folder, and then the file, makes a network file system drop what it has cached of them. */
    private static @Nullable Version version(Path path) {
        Folders.refresh(path.getParent());
        Folders.refresh(path);
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            long size = file.isDirectory() && isEmptyFolder(path) ? 0 : file.size();
            return new Version(String.valueOf(file.fileKey()), file.lastModifiedTime(), size);
        } catch (IOException missing) {
            return null;
        }
    }

    private static boolean isEmptyFolder(Path folder) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            return !entries.iterator().hasNext();
        }
    }
}
