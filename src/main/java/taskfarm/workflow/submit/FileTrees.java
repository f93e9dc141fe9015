package taskfarm.workflow.submit;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;

/** Walks a working tree without following links. Names are raw, and relative to the tree, which is a real path. */
public final class FileTrees {
    /** In a tree, the folder for what {@code sow} and {@code reap} keep. */
    public static final String OWN_FOLDER = ".scheduler";

    private FileTrees() {}

    /**
     * Visits what a tree holds below one of its names.
     *
     * @param start {@code .} for the whole tree
     * @param skip is asked of each name below the start, and told whether that is a directory
     * @param found gets the directories, files and links
     */
    public static void walk(
            String tree,
            String start,
            BiPredicate<String, Boolean> skip,
            BiConsumer<String, BasicFileAttributes> found,
            Consumer<String> unreadable) {
        SimpleFileVisitor<Path> visitor = new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                return visit(directory, attributes) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                visit(file, attributes);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) {
                String name = PathNames.relativeIfUnder(tree, Raw.of(file));
                if (!(failure instanceof NoSuchFileException) && !skip.test(name, true)) {
                    unreadable.accept(name + " can't be read (" + FarmError.reason(failure) + ")");
                }
                return FileVisitResult.CONTINUE;
            }

            private boolean visit(Path path, BasicFileAttributes attributes) {
                String name = PathNames.relativeIfUnder(tree, Raw.of(path));
                if (name.equals(start)) {
                    return true;
                }
                if (attributes.isOther() || isOwn(name) || skip.test(name, attributes.isDirectory())) {
                    return false;
                }
                found.accept(name, attributes);
                return true;
            }
        };
        try {
            Files.walkFileTree(Raw.path(PathNames.normalize(tree + "/" + start)), visitor);
        } catch (IOException e) {
            unreadable.accept(start + " can't be read (" + FarmError.reason(e) + ")");
        }
    }

    public static boolean isRunFolder(String directory) {
        if (directory.endsWith(".run") && Files.isRegularFile(Raw.path(directory.replaceFirst("\\.run$", "")))) {
            return true;
        }
        String own = "{journal-[0-9]*-[0-9]*.log,master-[0-9]*.claim,submission-[0-9]*.json}";
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Raw.path(directory), own)) {
            return files.iterator().hasNext();
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** Resolves all links in a name. The result is relative to the tree, or absolute where it lies outside the tree. */
    public static String real(String tree, String name) throws IOException {
        return PathNames.relativeIfUnder(
                tree, Raw.of(Raw.path(PathNames.resolve(tree, name)).toRealPath()));
    }

    private static boolean isOwn(String name) {
        String last = PathNames.lastPart(name);
        return last.equals(OWN_FOLDER) || last.equals(OWN_FOLDER + "-partial");
    }
}
