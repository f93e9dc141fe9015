package taskfarm.os;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What several parts of the farm do to folders. */
public final class Folders {
    private static final int MOST_CACHED = 100_000;
    private static final Map<String, String> REAL = new ConcurrentHashMap<>();

    private Folders() {}

    /**
     * An absolute folder, normalized and without symbolic links as far as it exists. Answers are cached, so each further
     * folder in a known one costs one call to the file system.
     */
    public static String real(String folder) {
        String real = folder.equals("/") ? folder : REAL.get(folder);
        if (real == null) {
            real = PathNames.normalize(real(PathNames.parent(folder)) + "/" + PathNames.lastPart(folder));
            try {
                real = Files.isSymbolicLink(Raw.path(real))
                        ? Raw.of(Raw.path(real).toRealPath())
                        : real;
            } catch (IOException dangling) {
                // Its own name is the only one that it has so far.
            }
            if (REAL.size() >= MOST_CACHED) {
                REAL.clear();
            }
            REAL.put(folder, real);
        }
        return real;
    }

    /** This absolute, normalized file in its {@link #real} folder. The file itself may be a link. */
    public static String inRealFolder(String file) {
        String folder = PathNames.parent(file);
        String real = real(folder);
        return real.equals(folder) ? file : PathNames.normalize(real + "/" + PathNames.lastPart(file));
    }

    /** Removes a file or a whole folder, read-only ones too, if it is there. */
    public static void delete(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            if (!Files.isWritable(path) || !Files.isReadable(path) || !Files.isExecutable(path)) {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            }
            try (DirectoryStream<Path> inside = Files.newDirectoryStream(path)) {
                for (Path each : inside) {
                    delete(each);
                }
            }
        }
        Files.deleteIfExists(path);
    }

    /** Opens a file or folder, which makes a network file system drop what it has cached of it and of missing names in it. */
    public static void refresh(@Nullable Path path) {
        try {
            if (path != null && (Files.isRegularFile(path) || Files.isDirectory(path))) {
                Files.newByteChannel(path).close();
            }
        } catch (IOException unreadable) {
            // Its attributes may still be readable.
        }
    }

    /** The same for a name and each folder above it, any of which another host may just have made. */
    public static void refreshDownTo(Path path) {
        if (path.getParent() != null) {
            refreshDownTo(path.getParent());
        }
        refresh(path);
    }
}
