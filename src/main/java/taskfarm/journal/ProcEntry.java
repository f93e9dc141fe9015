package taskfarm.journal;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import taskfarm.job.Raw;

/**
 * A process as {@code /proc} has it. {@code ProcessHandle} tells an age only along with the command line, and reading
 * that blocks while the process is stuck on a hung mount.
 *
 * @param started in ticks since boot
 */
public record ProcEntry(long pid, long parent, long started, boolean zombie) {
    private static final Path SELF = Path.of("/proc/self");
    private static final String USER = "unix:uid";
    private static final long TICK_MILLIS = 10;
    private static final int START_TIME_AFTER_NAME = 19;

    public static ProcEntry self() throws IOException {
        return read(SELF);
    }

    public static ProcEntry of(long pid) throws IOException {
        return read(Path.of("/proc/" + pid));
    }

    /** This user's processes that were no older than that when this one started. */
    public static List<ProcEntry> ownYoungerThan(Duration age) {
        List<ProcEntry> young = new ArrayList<>();
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(Path.of("/proc"))) {
            Object user = Files.getAttribute(SELF, USER);
            long earliest = self().started - age.toMillis() / TICK_MILLIS;
            for (Path folder : folders) {
                try {
                    if (Character.isDigit(String.valueOf(folder.getFileName()).charAt(0))
                            && user.equals(Files.getAttribute(folder, USER))) {
                        young.add(read(folder));
                    }
                } catch (IOException ignored) {
                    // It has just ended.
                }
            }
            young.removeIf(process -> process.started < earliest);
            return young;
        } catch (IOException | DirectoryIteratorException hidden) {
            return List.of();
        }
    }

    /** Its words, each ended by a NUL. */
    public String commandLine() throws IOException {
        return Raw.of(Files.readAllBytes(Path.of("/proc/" + pid + "/cmdline")));
    }

    public String directory() throws IOException {
        return Raw.of(Files.readSymbolicLink(Path.of("/proc/" + pid + "/cwd")));
    }

    public boolean hasEnded() {
        try {
            ProcEntry now = of(pid);
            return now.zombie || now.started != started;
        } catch (IOException gone) {
            return true;
        }
    }

    private static ProcEntry read(Path folder) throws IOException {
        String stat = Raw.of(Files.readAllBytes(folder.resolve("stat")));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return new ProcEntry(
                Long.parseLong(stat.substring(0, stat.indexOf(' '))),
                Long.parseLong(fields[1]),
                Long.parseLong(fields[START_TIME_AFTER_NAME]),
                fields[0].equals("Z"));
    }
}
