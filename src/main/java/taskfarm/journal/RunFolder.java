package taskfarm.journal;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import taskfarm.os.FarmError;
import taskfarm.os.Raw;

/**
 * The names in a run folder. Masters are numbered from 1: master M holds {@code master-M.claim} and writes the segment
 * {@code journal-G-M.log} of its generation G.
 *
 * @param name absolute
 */
public record RunFolder(String name) {
    private static final String SEGMENT = "journal-";
    private static final String MASTER = "master-";
    private static final int DIGITS = 4;

    public Path path() {
        return Raw.path(name);
    }

    /** What keeps this user from making the folder or writing in it, as in "is a file"; empty where nothing does. */
    public String whyUnwritable() {
        Path folder = path();
        Path existing = folder;
        while (!Files.exists(existing, LinkOption.NOFOLLOW_LINKS) && existing.getParent() != null) {
            existing = existing.getParent();
        }
        boolean isThere = existing.equals(folder);
        if (!Files.isDirectory(existing)) {
            return isThere ? "is not a folder" : "can't be made, as " + Raw.of(existing) + " is not a folder";
        }
        if (Files.isWritable(existing) && Files.isExecutable(existing)) {
            return "";
        }
        return isThere ? "can't be written by you" : "can't be made, as you can't write in " + Raw.of(existing);
    }

    /** 0 where nothing has run. */
    public int latestGeneration() {
        return highestNumber(SEGMENT);
    }

    /** 0 where nothing has run. */
    public int latestMaster() {
        // Claim files may have been deleted, or left out of a copy; a segment's number must still not be reused.
        return Math.max(highestNumber(MASTER), latestWriter());
    }

    /** The latest master that got as far as its segment; 0 for none. */
    public int latestWriter() {
        int latest = 0;
        for (String segment : names(SEGMENT)) {
            latest = Math.max(latest, numberAt(segment, segment.lastIndexOf('-') + 1));
        }
        return latest;
    }

    /** In the order in which they were written. */
    public List<Path> segments(int generation) {
        TreeMap<Integer, Path> segments = new TreeMap<>();
        for (String segment : names(SEGMENT)) {
            if (numberAt(segment, SEGMENT.length()) == generation && segment.endsWith(".log")) {
                segments.put(numberAt(segment, segment.lastIndexOf('-') + 1), path().resolve(segment));
            }
        }
        return new ArrayList<>(segments.values());
    }

    public Path segment(int generation, int master) {
        return path().resolve(SEGMENT + padded(generation) + "-" + padded(master) + ".log");
    }

    /** Refuses a folder that a newer release has written to. */
    public void checkFormat() {
        for (Path segment : segments(latestGeneration())) {
            JournalReader.checkFormat(segment);
        }
    }

    /** The folder for packs, and for the logs of {@code --commands}. */
    public String logs(int generation) {
        return name + "/logs/" + generation;
    }

    /** Where each running MPI job has a folder for its hostfiles. */
    public String ranks() {
        return name + "/ranks";
    }

    public Path claimFile(int master) {
        return fileOf(master, "claim");
    }

    /** The claim file of the master that wrote this segment. */
    static Path claimFor(Path segment) {
        return segment.resolveSibling(MASTER + padded(masterOf(segment)) + ".claim");
    }

    public static int masterOf(Path segment) {
        String name = String.valueOf(segment.getFileName());
        return numberAt(name, name.lastIndexOf('-') + 1);
    }

    /** The suffixes of this master's files. Listing the folder also makes NFS forget which files were missing. */
    List<String> suffixesOf(int master) {
        String prefix = MASTER + padded(master) + ".";
        List<String> suffixes = names(prefix);
        for (int i = 0; i < suffixes.size(); i++) {
            suffixes.set(i, suffixes.get(i).substring(prefix.length()));
        }
        return suffixes;
    }

    /** One of the small files through which others deal with a master. */
    Path fileOf(int master, String suffix) {
        return path().resolve(MASTER + padded(master) + "." + suffix);
    }

    private int highestNumber(String prefix) {
        int highest = 0;
        for (String file : names(prefix)) {
            highest = Math.max(highest, numberAt(file, prefix.length()));
        }
        return highest;
    }

    private List<String> names(String prefix) {
        List<String> names = new ArrayList<>();
        if (!Files.isDirectory(path())) {
            return names;
        }
        try (DirectoryStream<Path> files = Files.newDirectoryStream(path())) {
            for (Path file : files) {
                String fileName = String.valueOf(file.getFileName());
                if (fileName.startsWith(prefix)) {
                    names.add(fileName);
                }
            }
        } catch (NoSuchFileException removed) {
            names.clear();
        } catch (IOException e) {
            throw new FarmError(
                    name + ": can't read the run folder (" + FarmError.reason(e) + "); check its permissions", e);
        }
        return names;
    }

    private static int numberAt(String name, int from) {
        int end = from;
        while (end < name.length() && end < from + 9 && name.charAt(end) >= '0' && name.charAt(end) <= '9') {
            end++;
        }
        return end == from ? 0 : Integer.parseInt(name, from, end, 10);
    }

    private static String padded(int number) {
        String digits = Integer.toString(number);
        return "0".repeat(Math.max(0, DIGITS - digits.length())) + digits;
    }
}
