package taskfarm.workflow.map;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** The folder of {@code --template}, read once and copied for each combination. */
record Template(Path root, List<Entry> entries, Set<String> names, String digest) {
    static final Template NONE = new Template(Path.of("/"), List.of(), Set.of(), "none");

    /** A file, a link, or else a folder, which comes before what is in it. */
    record Entry(
            Path name,
            Set<PosixFilePermission> mode,
            @Nullable TemplateFile file,
            @Nullable Path link) {}

    /** @param wanted which of the names in braces to note */
    static Template read(String absolute, String typed, Path mapFolder, Predicate<String> wanted) {
        if (typed.isEmpty() || !Files.isDirectory(Raw.path(absolute))) {
            throw new UserError("--template: `" + typed + "` is not a directory; put the input files in one");
        }
        try {
            Path root = Raw.path(absolute).toRealPath();
            if (mapFolder.startsWith(root)) {
                throw new UserError("--template: `" + typed + "` holds the map's own folder, which would be copied into"
                        + " itself; move the input files to a directory of their own");
            }
            try (Stream<Path> paths = Files.walk(root)) {
                return scan(root, paths.skip(1).sorted().toList(), wanted);
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        } catch (IOException e) {
            throw new UserError("--template: can't read " + Raw.fromText(String.valueOf(e.getMessage())) + " ("
                    + FarmError.reason(e) + "); check its permissions");
        }
    }

    /** @param target an empty folder, without symbolic links in its name, as deep as the one that the job gets */
    void copyInto(Path target, Map<String, String> values) throws IOException {
        for (Entry entry : entries) {
            Path copy = target.resolve(entry.name());
            if (entry.link() != null) {
                Files.createSymbolicLink(copy, retargeted(entry.link(), entry.name(), target));
            } else if (entry.file() != null) {
                entry.file().copy(copy, values);
            } else {
                Files.createDirectory(copy);
            }
        }
        // Last and from the inside out, since a folder may be read-only.
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (entry.link() == null) {
                Files.setPosixFilePermissions(target.resolve(entry.name()), entry.mode());
            }
        }
    }

    /** A relative link that leaves the template must reach the same file from the copy. */
    private Path retargeted(Path link, Path name, Path target) {
        if (link.isAbsolute() || !name.resolveSibling(link).normalize().startsWith("..")) {
            return link;
        }
        Path from = target.resolve(name).resolve("..").normalize();
        return from.relativize(root.resolve(name).resolve("..").normalize())
                .resolve(link)
                .normalize();
    }

    private static Template scan(Path root, List<Path> paths, Predicate<String> wanted) throws IOException {
        List<Entry> entries = new ArrayList<>();
        Set<String> names = new HashSet<>();
        Digest digest = new Digest();
        for (Path path : paths) {
            PosixFileAttributes kind = Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
            if (kind.isOther()) {
                throw new UserError("--template: " + Raw.of(path) + " is a pipe, socket or device; move it out");
            }
            TemplateFile file = kind.isRegularFile() ? TemplateFile.scan(path, wanted) : null;
            Path link = kind.isSymbolicLink() ? Files.readSymbolicLink(path) : null;
            entries.add(new Entry(root.relativize(path), kind.permissions(), file, link));
            digest.field(Raw.of(path).substring(Raw.of(root).length()));
            if (file != null) {
                names.addAll(file.names());
                digest.field(file.digest() + kind.permissions().contains(PosixFilePermission.OWNER_EXECUTE));
            } else {
                digest.field(
                        link == null
                                ? ""
                                : link.isAbsolute() + Raw.of(Path.of("/").resolve(link)));
            }
        }
        return new Template(root, entries, names, digest.hex());
    }
}
