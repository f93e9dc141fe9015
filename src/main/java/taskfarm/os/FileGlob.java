package taskfarm.os;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A file's name, or a shell pattern for several. As in a shell, no wildcard matches a slash or a name's leading dot.
 *
 * @param base the absolute, normalized part before the first segment with a wildcard
 * @param segments the rest; none for a plain name
 */
public record FileGlob(String base, List<String> segments) {

    /**
     * The files that were found, other than folders.
     *
     * @param digest of their names, sizes and times; it stays the same where the whole tree moves
     * @param isFolder whether any match is a folder
     */
    public record Found(int files, long digest, boolean isFolder) {
        private static final Found NONE = new Found(0, 0, false);
    }

    /** Wildcards count only in {@code typed}, and not in the directory that it is relative to. */
    public static FileGlob of(String directory, String typed) {
        String literal = Glob.literalStart(typed);
        int cut = literal.length() == typed.length() ? typed.length() : literal.lastIndexOf('/') + 1;
        return new FileGlob(
                PathNames.normalize(PathNames.resolve(directory, typed.substring(0, cut))),
                cut == typed.length() ? List.of() : List.of(typed.substring(cut).split("/+", 0)));
    }

    public boolean isPlain() {
        return segments.isEmpty();
    }

    /** What every name that it matches starts with. */
    public String literalStart() {
        return isPlain() ? base : under(base, Glob.literalStart(segments.get(0)));
    }

    /** Whether it stands for this absolute, normalized name. */
    public boolean matches(String name) {
        if (isPlain() || !name.startsWith(literalStart())) {
            return isPlain() && name.equals(base);
        }
        int from = under(base, "").length();
        for (String segment : segments) {
            int end = name.indexOf('/', from) < 0 ? name.length() : name.indexOf('/', from);
            if (from > name.length() || !matchesPart(segment, name.substring(from, end))) {
                return false;
            }
            from = end + 1;
        }
        return from > name.length();
    }

    /** Whether a job that writes this file or folder may write any of its files. */
    public boolean isMadeWith(String name) {
        return matches(name)
                || (base.startsWith(name) && (base.length() == name.length() || base.charAt(name.length()) == '/'));
    }

    /** The same files with the symbolic links in their folder resolved, so that two spellings of it are equal. */
    public FileGlob throughLinks() {
        return new FileGlob(isPlain() ? Folders.inRealFolder(base) : Folders.real(base), segments);
    }

    /** Looks at the files now, past any cache of a network file system, and leaves out those with these names. */
    public Found look(Collection<String> except) {
        return look(base, 0, except);
    }

    /** Equal for patterns that match the same names. */
    public String key() {
        return isPlain() ? base : base + "\0" + String.join("/", segments);
    }

    private Found look(String name, int segment, Collection<String> except) {
        Path path = Raw.path(name);
        int files = 0;
        long digest = 0;
        boolean anyFolder = false;
        try {
            if (segment == segments.size()) {
                return except.contains(name) ? Found.NONE : stamp(name, path);
            }
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
                for (Path entry : entries) {
                    String part = PathNames.lastPart(Raw.of(entry));
                    Found found = matchesPart(segments.get(segment), part)
                            ? look(under(name, part), segment + 1, except)
                            : Found.NONE;
                    files += found.files();
                    digest += found.digest();
                    anyFolder |= found.isFolder();
                }
            }
        } catch (IOException | DirectoryIteratorException missing) {
            // A shell finds nothing there either.
        }
        return new Found(files, digest, anyFolder);
    }

    private Found stamp(String name, Path path) throws IOException {
        Folders.refresh(path);
        BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
        long ofName = Hashes.of(0, name.substring(base.length()));
        return file.isDirectory()
                ? new Found(0, 0, true)
                : new Found(
                        1,
                        Hashes.of(
                                Hashes.of(ofName, file.size()),
                                file.lastModifiedTime().to(TimeUnit.MICROSECONDS)),
                        false);
    }

    private static boolean matchesPart(String segment, String part) {
        return (!part.startsWith(".") || segment.startsWith(".")) && Glob.matches(segment, part);
    }

    private static String under(String folder, String name) {
        return folder.endsWith("/") ? folder + name : folder + "/" + name;
    }
}
